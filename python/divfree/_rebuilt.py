"""Copying and pickling of objects that hold a set-up of the library."""

from copy import deepcopy
from functools import partial
from typing import Any, Self


class Rebuilt:
    """Copies and pickles set up again from the same arguments, since a solver cannot be stored."""

    _arguments: tuple[tuple[Any, ...], dict[str, Any]]

    def __new__(cls, *args: Any, **keywords: Any) -> Self:
        made = super().__new__(cls)
        made._arguments = deepcopy((args, keywords))
        return made

    def __reduce__(self) -> tuple[Any, ...]:
        args, keywords = self._arguments
        return partial(type(self), **keywords), args
