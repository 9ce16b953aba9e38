"""The keywords that describe a geometry, and the small grammars of their values."""

from collections.abc import Collection, Mapping
from typing import Any, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from divfree import _core
from divfree._arrays import Array, real, require_finite
from divfree._errors import InputError

Assignments: TypeAlias = str | Mapping[str, str] | Mapping[int, str]


class GridOptions(TypedDict, total=False):
    """As the programs' options of the same names. Lists are in x, y, z order."""

    spacing: ArrayLike | None
    origin: ArrayLike | None
    coords: Collection[ArrayLike] | None
    location: str | None
    faces: str | None
    bc: Assignments | None
    endpoint: Assignments | None
    scheme: str | None
    ends: str | None


class GridOrMeshOptions(GridOptions, total=False):
    points: ArrayLike | None
    cells: ArrayLike | None
    tags: ArrayLike | Mapping[str, ArrayLike] | None


class Options(GridOrMeshOptions, total=False):
    mask: ArrayLike | None
    solid: ArrayLike | None
    solid_distance: ArrayLike | None
    surface: str | None


def given(options: Mapping[str, Any], known: type) -> dict[str, Any]:
    """The keywords that are not None."""
    for name in options:
        if name not in known.__annotations__:
            raise TypeError(
                f"unexpected keyword {name!r}. The geometry here takes: "
                + ", ".join(known.__annotations__)
            )
    return {name: value for name, value in options.items() if value is not None}


def numbers(value: ArrayLike, name: str, count: int) -> list[float]:
    """`count` finite numbers, from as many or from one. Text may hold arithmetic."""
    parsed = _core.parse_numbers(value, f"`{name}`") if isinstance(value, str) else value
    array = np.atleast_1d(real(parsed, name))
    require_finite([array], name)
    if array.shape not in ((1,), (count,)):
        raise InputError(f"`{name}` has {array.size} entries. Give one, or one for each axis")
    return [float(number) for number in np.broadcast_to(array, count)]


def assignments(value: Assignments, name: str) -> dict[str, str]:
    """An entry with no key is filed under ""."""
    if isinstance(value, Mapping):
        return {str(key): str(entry) for key, entry in value.items()}
    return _core.parse_assignments(str(value), f"`{name}`")


def choice(value: str, name: str, known: Collection[str]) -> str:
    if value not in known:
        raise InputError(f"{name}={value!r} is not known. Use one of: {', '.join(known)}")
    return value


def times(count: int, dt: ArrayLike | None, time: ArrayLike | None) -> Array | None:
    """The rising times of `count` frames, if they are given."""
    if dt is not None and time is not None:
        raise InputError("`dt` and `time` each give the times. Drop one")
    if time is not None:
        values: Array = real(time, "time").astype(np.float64)
    elif dt is not None:
        values = numbers(dt, "dt", 1)[0] * np.arange(count)
    else:
        return None
    if values.shape != (count,):
        raise InputError(
            f"`time` has the shape {values.shape}. Give one for each of {count} frames"
        )
    if not (np.isfinite(values).all() and (np.diff(values) > 0).all()):
        raise InputError("the times do not strictly rise. Check `dt` or `time`")
    return values
