"""Where a field's values sit."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar, cast

import numpy as np

from divfree import _core
from divfree._arrays import Array, Shape, precision, real
from divfree._errors import InputError
from divfree._grid import WALLS, Grid
from divfree._layout import Layout
from divfree._mesh import Mesh
from divfree._options import GridOptions, Options, assignments, given

SomeOptions = TypeVar("SomeOptions", bound=GridOptions)


class Geometry:
    """A grid with its obstacles, or a mesh. `known` lists the keywords that the caller takes."""

    def __init__(
        self, layout: Layout, is_vector: bool, keywords: Mapping[str, Any], known: type = Options
    ) -> None:
        self.options = options = given(keywords, known)
        self.layout = layout
        self.place: Grid | Mesh
        if layout.space == "p":
            if "points" not in known.__annotations__:
                raise InputError("this works on grids, and axis p is a mesh's. Name x, y or z")
            if len(set(layout.shapes)) > 1:
                raise InputError(f"the shapes {layout.shapes} disagree. Give the components one")
            self.shape: Shape = layout.extents("p")
            self.place = Mesh(self.shape[0], options)
            self.dimension = self.place.dimension
            most_components = self.place.cell_dimension
        else:
            for name in options.keys() & {"points", "cells", "tags"}:
                raise InputError(f"`{name}` is for a list of values. Mark its axis as p in `axes`")
            self.dimension = most_components = len(layout.space)
        if is_vector and not self.dimension <= layout.count <= most_components:
            raise InputError(
                f"the field has {layout.count} component{'s' * (layout.count != 1)} in "
                f"{self.dimension}-D. Give one for each axis of space, along the axis c or as a "
                "tuple; check `axes`, or select channels"
            )
        if layout.space != "p":
            self.place = Grid(layout, is_vector, options)
            self.layout, self.shape = self.place.layout, self.place.shape
        self.counts = np.ones(self.shape, bool)
        if isinstance(self.place, Mesh):
            self.core = self.place.build(self.place.location, self.place.sides)
        else:
            self.core = self._build_grid(self.place)

    def _build_grid(self, grid: Grid) -> _core.Geometry:
        distance = self._solid_distance()
        mask, solid = (
            self.scalar(self.options[name], name) if name in self.options else None
            for name in ("mask", "solid")
        )
        views = [
            None if values is None else self.layout.spatial_view(values)
            for values in (mask, solid if distance is None else distance)
        ]
        self.core = _core.Geometry.grid(
            grid.location,
            grid.location_known,
            grid.axes,
            self.options.get("scheme"),
            views[0],
            views[1],
            distance is not None,
            self.options.get("surface", "cut"),
            grid.solid_kind,
            grid.mask_kind,
        )
        if any(view is not None for view in views):
            self.counts = self.volumes() > 0
        if not self.counts.any():
            raise InputError("`mask` and `solid` leave no value that counts. Check their sense")
        return self.core

    def _solid_distance(self) -> Array | None:
        if "solid_distance" not in self.options:
            return None
        if "solid" in self.options:
            raise InputError("`solid` and `solid_distance` each give the solid. Drop one")
        if np.asarray(self.options["solid_distance"]).dtype == bool:
            raise InputError("`solid_distance` holds only True and False. Pass it as `solid`")
        return self.scalar(self.options["solid_distance"], "solid_distance")

    def scalar(self, values: Any, name: str) -> Array:
        """One value for each node or cell."""
        array = real(values, name)
        if array.shape != self.shape:
            raise InputError(
                f"`{name}` has the shape {array.shape}. Give it that of the spatial axes "
                f"{','.join(self.layout.space)}, {self.shape}"
            )
        return array

    def volumes(self) -> Array:
        """What each node or cell stands for; 0 where values do not count."""
        volumes = np.empty(self.shape)
        self.core.volumes(self.layout.spatial_view(volumes))
        return volumes

    def has_side(self, kind: str) -> bool:
        return kind in assignments(self.options.get("bc", ""), "bc").values()


def surveyed(
    arrays: Sequence[Array], axes: str, keywords: SomeOptions, is_vector: bool
) -> SomeOptions:
    """The keywords, with the end points that a few frames decide, as they do for the programs.

    Warns of sides that the values contradict.
    """
    layout = Layout.parse(axes, [array.shape for array in arrays])
    if layout.space == "p" or 0 in layout.frames:
        return keywords
    geometry = Geometry(layout, is_vector, keywords)
    grid = cast(Grid, geometry.place)
    if not grid.undecided and not is_vector:
        return keywords
    samples, times = layout.extents("nt")
    picks = np.unique(np.linspace(0, samples * times - 1, 8).astype(int))
    counts = geometry.layout.spatial_view(geometry.counts)
    frames = []
    for view in geometry.layout.views(arrays, is_vector):
        some = view[picks // times, picks % times][None]
        is_fluid = counts > 0 if counts.shape[2:] == some.shape[2:] else True
        frames.append(np.where(np.isfinite(some) & is_fluid, some, 0))
    findings = geometry.core.survey(frames, is_vector, precision(arrays))

    ends = assignments(geometry.options.get("endpoint", ""), "endpoint")
    for letter, axis, (agree, jump, leaks) in zip(layout.space, grid.axes, findings, strict=True):
        if letter in grid.undecided and agree and len(axis.points) > 2:
            if not grid.location_known:
                raise InputError(
                    f"the two ends of periodic axis {letter} hold nearly the same values: either "
                    "the last point repeats the first, or the field is symmetric. Pass "
                    'endpoint="repeated" or endpoint="distinct"'
                )
            ends[letter] = "repeated" if grid.location == "nodes" else "distinct"
        if is_vector and axis.is_periodic and jump:
            warnings.warn(
                f"the field jumps between the two ends of axis {letter}. Check that it is periodic",
                stacklevel=3,
            )
        for end, side, leak in zip("-+", axis.sides, leaks, strict=True):
            if is_vector and side in WALLS and leak > 0.1:
                warnings.warn(
                    f"the input flows through side {letter}{end} at {leak:.0%} of its typical "
                    "speed. Check that it is a wall",
                    stacklevel=3,
                )
    return cast(SomeOptions, {**keywords, "endpoint": ends or None})
