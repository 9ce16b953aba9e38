"""Solids that come with each call, and the set-ups that are kept for the recent ones."""

import math
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from divfree._arrays import Array, Shape
from divfree._errors import InputError
from divfree._layers.core_map import frames_first
from divfree._layers.framework import Framework
from divfree._layout import Layout
from divfree._native.backend import Tensor
from divfree._options import assignment_text

Made = TypeVar("Made")

KEPT_POINTS = 2**20
"""By default, the grids of the kept set-ups have this many points in all."""


def awaits_solid(keywords: Mapping[str, Any]) -> bool:
    """Whether the keywords describe the wall of a solid that only the calls can give."""
    if "solid" in keywords or "solid_distance" in keywords:
        return False
    if "points" in keywords and "surface" not in keywords:
        return False  # A side of a mesh may have any name.
    names_solid = re.search(r"\bsolid\s*=", assignment_text(keywords.get("bc", "")))
    return bool(names_solid) or ("surface" in keywords and "mask" not in keywords)


class Solids(NamedTuple):
    """The solids of a call. `fixed` is empty, or holds them with the axes n, t and those of space.

    `variant` tells a CoreMap their keyword, and the shape of one.
    """

    variant: tuple[Any, ...]
    fixed: list[Tensor]


def solids_of_call(
    framework: Framework,
    field: Tensor,
    layout: Layout,
    keywords: Mapping[str, Any],
    solid: Any,
    solid_distance: Any,
) -> Solids:
    if solid is None and solid_distance is None:
        if awaits_solid(keywords) or "kept_solids" in keywords:
            raise InputError(
                "`surface`, `kept_solids` or a side named solid needs a solid. Pass `solid` or "
                "`solid_distance` to the call, or drop that keyword"
            )
        return Solids((), [])
    if solid is not None and solid_distance is not None:
        raise InputError("`solid` and `solid_distance` each give the solid. Drop one")
    if "solid" in keywords or "solid_distance" in keywords:
        raise InputError("the layer was made with a solid, and the call gives another. Drop one")
    name = "solid_distance" if solid is None else "solid"
    values = framework.array(solid_distance if solid is None else solid)
    if "float" in str(values.dtype):
        values = framework.floats(values)

    axes = layout.axes
    choices = ("".join(a for a in axes if a not in absent) for absent in ("ntc", "tc", "c", ""))
    letters = next((choice for choice in choices if len(choice) == values.ndim), "")
    own, sizes = (
        dict(zip(letters, values.shape, strict=False)),
        dict(zip(axes, field.shape, strict=True)),
    )
    fits = all(own[a] in (1, sizes[a]) for a in "nt" if a in own) and own.get("c", 1) == 1
    if not letters or not fits:
        raise InputError(
            f"`{name}` has the shape {tuple(values.shape)}, and the field {tuple(field.shape)}. "
            f"Give it the axes {','.join(axes.replace('c', ''))}, or only those of space"
        )
    shape = tuple(int(own[a]) for a in layout.space)
    values = framework.arranged(values, letters, frames_first(layout.space))
    frames = (sizes.get(a, 1) for a in "nt")
    return Solids((name, shape), [framework.np.broadcast_to(values, (*frames, *shape))])


def plain_keywords(
    keywords: Mapping[str, Any], name: str | None = None, shape: Shape = ()
) -> dict[str, Any]:
    """The keywords of a geometry in which the solids of a call, if there are any, are empty."""
    own = {key: value for key, value in keywords.items() if key != "kept_solids"}
    return own if name is None else {**own, "solid": np.zeros(shape)}


class BySolid(Generic[Made]):
    """Gives the set-up for a solid. `make` takes a geometry's keywords, and returns its set-up.

    `plain` has the plain keywords. Making it shows a fault in them at once, where a traced call
    could only give NaN.
    """

    def __init__(
        self,
        make: Callable[[dict[str, Any]], Made],
        keywords: dict[str, Any],
        name: str | None = None,
        shape: Shape = (),
    ) -> None:
        capacity = keywords.pop("kept_solids", max(1, KEPT_POINTS // max(1, math.prod(shape))))
        if not isinstance(capacity, int | np.integer) or capacity < 0:
            raise InputError(f"kept_solids={capacity} is no count. Give 0 or more")
        self.plain = make(plain_keywords(keywords, name, shape))

        @lru_cache(int(capacity))
        def for_solid(contents: bytes, dtype: str) -> Made:
            return make({**keywords, str(name): np.frombuffer(contents, dtype).reshape(shape)})

        self._for_solid = for_solid

    def __call__(self, solid: Array) -> Made:
        return self._for_solid(solid.tobytes(), solid.dtype.str)
