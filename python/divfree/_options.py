"""The keywords that describe a geometry, and how they fill the core's GeometrySpec."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from divfree import _core
from divfree._arrays import Array, real, require_finite
from divfree._errors import InputError

Assignments: TypeAlias = str | Mapping[str, str] | Mapping[int, str]


class GridOptions(TypedDict, total=False):
    """These mean what the programs' options of the same names do. Lists are in x, y, z order."""

    geometry: str | None
    radial: str | None
    planet_radius: float | None
    spacing: ArrayLike | None
    origin: ArrayLike | None
    coords: Collection[ArrayLike] | None
    location: str | None
    faces: Assignments | None
    face_coords: Collection[ArrayLike] | None
    bc: Assignments | None
    endpoint: Assignments | None
    scheme: str | None
    ends: str | None


class GridOrMeshOptions(GridOptions, total=False):
    points: ArrayLike | None
    cells: ArrayLike | None
    tags: ArrayLike | Mapping[str, ArrayLike] | None


class Options(GridOrMeshOptions, total=False):
    """The keywords of any geometry, with its obstacles."""

    mask: ArrayLike | None
    solid: ArrayLike | None
    solid_distance: ArrayLike | None
    surface: str | None
    crop: int | str | Mapping[str, int] | None


class FunctionOptions(Options, total=False):
    """Functions also take `shape`. For a projector or a layer, that name is the field's shape."""

    shape: ArrayLike | None
    # Not for users: it adds to the spec what the attributes of labelled arrays say.
    _stated: Callable[[_core.GeometrySpec], None]


def given(options: Mapping[str, Any], known: type) -> dict[str, Any]:
    """Returns the keywords that are not None, once it has seen that `known` lists them all."""
    for name in options:
        if name not in known.__annotations__:
            raise TypeError(
                f"unexpected keyword {name!r}. The geometry here takes: "
                + ", ".join(key for key in known.__annotations__ if not key.startswith("_"))
            )
    return {name: value for name, value in options.items() if value is not None}


def grid_keywords(options: Mapping[str, Any], axes: str) -> dict[str, Any]:
    """Checks the keywords of a layer that works along each axis of space in turn."""
    if "p" in axes:
        raise InputError("this works along the axes of a grid, and p is a list. Name x, y or z")
    return given(options, GridOptions)


def geometry_spec(options: Mapping[str, Any]) -> _core.GeometrySpec:
    """Hands the keywords to the core, which judges them. An obstacle's values follow later."""
    spec = _core.GeometrySpec()
    if "solid" in options and "solid_distance" in options:
        raise InputError("`solid` and `solid_distance` each give the solid. Drop one")
    for name, value in options.items():
        match name:
            case "spacing" | "origin" | "shape":
                getattr(spec, f"set_{name}")(numbers(value, name))
            case "planet_radius":
                spec.set_planet_radius(one_number(value, name))
            case "bc" | "endpoint" if isinstance(value, Mapping):
                getattr(spec, f"set_{name}")({str(key): str(kind) for key, kind in value.items()})
            case "faces" | "crop":
                getattr(spec, f"set_{name}")(assignment_text(value))
            case "coords" | "face_coords":
                getattr(spec, f"set_{name}")(coordinate_arrays(value, name))
            case "tags" if isinstance(value, Mapping):
                for tag, members in value.items():
                    add_tag(spec, str(tag), members)
            case "points" | "cells" | "tags":
                getattr(spec, f"set_{name}")(number_array(value, name, name))
            case "mask":
                spec.add_mask()
            case "solid_distance" if np.isin(value, (0, 1)).all():
                raise InputError("`solid_distance` holds only 0 and 1. Pass it as `solid`")
            case "solid" if looks_like_a_distance(real(value, name)):
                raise InputError(
                    "`solid` marks the points where it exceeds 0.5, and this one looks like a "
                    "signed distance. Pass it as `solid_distance`, or else pass `solid > 0.5`"
                )
            case "solid" | "solid_distance":
                spec.add_solid(name == "solid_distance")
            case "_stated":
                value(spec)
            case _:
                getattr(spec, f"set_{name}")(str(value))
    return spec


def assignment_text(value: Any) -> str:
    """A dict as text such as "x=low,y=high". Anything else is its own text."""
    if isinstance(value, Mapping):
        return ",".join(f"{key}={entry}" for key, entry in value.items())
    return str(value)


def looks_like_a_distance(solid: Array) -> bool:
    """A predicted mask may dip below 0, but most of its values are near 0 or 1."""
    is_between = np.minimum(np.abs(solid), np.abs(solid - 1)) > 0.02
    return bool((solid < 0).any() and np.median(solid) > 0.02 and is_between.mean() > 0.9)


def number_array(values: ArrayLike, keyword: str, name: str) -> _core.NumberArray:
    """The values with the type that they were stored in, which tells the core their rounding."""
    array = np.asanyarray(values)
    if array.size == 0:
        raise InputError(f"`{keyword}` is empty. Give it values, or drop it")
    bits = min(8 * array.itemsize, 64)
    stored = f"float{bits}" if array.dtype.kind == "f" else "integer"
    doubles = np.require(np.atleast_1d(real(array, keyword)), np.float64, ["C", "A"])
    return _core.NumberArray.of(doubles, _core.NumberType[stored], name)


def coordinate_arrays(coords: Any, name: str) -> list[_core.NumberArray]:
    if isinstance(coords, str) or not np.iterable(coords):
        raise InputError(f"{name}={coords!r} has no arrays. Give one for each axis")
    arrays = list(coords)
    # The coordinates of a single axis need no tuple around them.
    if not arrays or np.ndim(arrays[0]) == 0:
        arrays = [coords]
    return [number_array(array, name, f"{name}[{k}]") for k, array in enumerate(arrays)]


def add_tag(spec: _core.GeometrySpec, name: str, members: ArrayLike) -> None:
    """A tag has a list of nodes, or a row of nodes for each of its faces."""
    array = np.atleast_1d(real(members, "tags"))
    if array.ndim > 2 or not ((array == np.floor(array)) & (np.abs(array) < 2.0**53)).all():
        raise InputError(
            f"the tag {name!r} is no list of whole numbers. Give its nodes, or a row of nodes for "
            "each of its faces"
        )
    indices = array.astype(np.int64).tolist()
    spec.add_tag(name, indices if array.ndim == 2 else [], indices if array.ndim == 1 else [])


def numbers(value: ArrayLike, name: str) -> list[float]:
    """Finite numbers, from one, from a list, or from text that may hold arithmetic."""
    if isinstance(value, str):
        return _core.parse_numbers(value, name)
    array = np.atleast_1d(real(value, name))
    require_finite([array], name)
    if array.ndim > 1 or array.size == 0:
        raise InputError(f"`{name}` has the shape {array.shape}. Give a number, or a list of them")
    return [float(number) for number in array]


def one_number(value: ArrayLike, name: str) -> float:
    entries = numbers(value, name)
    if len(entries) != 1:
        raise InputError(f"`{name}` has {len(entries)} entries. Give one")
    return entries[0]


def choice(value: str, name: str, known: Collection[str]) -> str:
    if value not in known:
        raise InputError(f"{name}={value!r} is not known. Use one of: {', '.join(known)}")
    return value


def times(count: int, dt: ArrayLike | None, time: ArrayLike | None) -> Array | None:
    """The rising times of `count` frames, if `dt` or `time` gives them."""
    if dt is not None and time is not None:
        raise InputError("`dt` and `time` each give the times. Drop one")
    if time is not None:
        values: Array = real(time, "time").astype(np.float64)
    elif dt is not None:
        steps = numbers(dt, "dt")
        if len(steps) != 1:
            raise InputError(f"`dt` has {len(steps)} entries. Give one, or give `time`")
        values = steps[0] * np.arange(count)
    else:
        return None
    if values.shape != (count,):
        raise InputError(
            f"`time` has the shape {values.shape}. Give one for each of {count} frames"
        )
    if not (np.isfinite(values).all() and (np.diff(values) > 0).all()):
        raise InputError("the times do not strictly rise. Check `dt` or `time`")
    return values


def refuse_scheme(
    keywords: Mapping[str, Any], reason: str, allowed: Collection[str] = ("box", "staggered")
) -> None:
    """For work that no scheme changes. The `allowed` ones still say where the values sit."""
    for name in "scheme", "ends":
        if name in keywords and keywords[name] not in allowed:
            raise InputError(f"`{name}` would have no effect, since {reason}. Drop it")
