"""Lets a function of arrays take xarray objects too, without importing xarray for anyone else."""

import functools
import inspect
import sys
from collections.abc import Callable, Hashable, Mapping
from importlib import import_module
from typing import Any, ParamSpec, Protocol, TypeAlias, TypeVar, cast, overload

Arguments = ParamSpec("Arguments")
Result_co = TypeVar("Result_co", covariant=True)


class HasNamedAxes(Protocol):
    """A DataArray or a Dataset."""

    @property
    def sizes(self) -> Mapping[Hashable, int]: ...


Labelled: TypeAlias = HasNamedAxes | tuple[HasNamedAxes, ...]


class TakesXarray(Protocol[Arguments, Result_co]):
    @overload
    def __call__(self, *args: Arguments.args, **keywords: Arguments.kwargs) -> Result_co: ...
    @overload
    def __call__(self, labelled: Labelled = ..., /, **keywords: Any) -> Result_co: ...


def is_labelled(value: object) -> bool:
    """Nobody can have an xarray object without having imported xarray."""
    if isinstance(value, tuple):
        return bool(value) and all(map(is_labelled, value))
    xarray = sys.modules.get("xarray")
    return xarray is not None and isinstance(value, xarray.DataArray | xarray.Dataset)


def takes_xarray(
    *fields: str,
) -> Callable[[Callable[Arguments, Result_co]], TakesXarray[Arguments, Result_co]]:
    """If any of these arguments is labelled, the call goes through the function of the same name in
    `_xarray`, which gets the plain function and all arguments as keywords."""

    def decorate(plain: Callable[Arguments, Result_co]) -> TakesXarray[Arguments, Result_co]:
        first = next(iter(inspect.signature(plain).parameters))

        @functools.wraps(plain)
        def either(*arguments: Any, **keywords: Any) -> Any:
            named = {first: arguments[0], **keywords} if arguments else keywords
            is_well_formed = len(named) == len(arguments) + len(keywords)
            if not (is_well_formed and any(is_labelled(named.get(name)) for name in fields)):
                return plain(*arguments, **keywords)
            given = {name: value for name, value in named.items() if value is not None}
            return getattr(import_module("divfree._xarray"), plain.__name__)(plain, given)

        return cast("TakesXarray[Arguments, Result_co]", either)

    return decorate
