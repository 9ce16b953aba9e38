"""Exact boundary values, initial values and periodic ends."""

from collections.abc import Sequence
from typing import Unpack, cast

import numpy as np
from numpy.typing import ArrayLike

from divfree import _core
from divfree._arrays import Array, Field, Shape, arrays_of, packed, require_finite, stored_like
from divfree._errors import InputError
from divfree._geometry import Geometry, surveyed
from divfree._grid import Grid
from divfree._layout import Layout
from divfree._options import GridOptions, times


class Blend:
    """Adds to a field what its first frame and its sides lack, fading in time and inward."""

    def __init__(
        self,
        shapes: Sequence[Shape],
        axes: str,
        formulas: tuple[str | float | None, str | float | None],
        instants: tuple[ArrayLike | None, ArrayLike | None],
        reaches: tuple[float, float],
        options: GridOptions,
    ) -> None:
        layout = Layout.parse(axes, shapes)
        self.is_vector = layout.count == len(layout.space)
        self.geometry = Geometry(layout, self.is_vector, options, GridOptions)
        self.grid = cast(Grid, self.geometry.place)
        self.layout = self.geometry.layout
        self.boundary, self.initial = ("" if text is None else str(text) for text in formulas)
        count = layout.extents("t")[0]
        known = times(count, *instants)
        self.times = np.arange(count, dtype=float) if known is None else known
        self.variables = layout.space + "t" * (known is not None)
        self.reaches = reaches
        self._require_meaning()

    def _require_meaning(self) -> None:
        axes = self.grid.axes
        if not all(0 < reach <= 1 for reach in self.reaches):
            raise InputError("`blend` and `blend_time` are parts of a whole. Give them in (0, 1]")
        if self.grid.location == "faces":
            raise InputError('values on faces are left to the program. Use location="centres"')
        if self.boundary and all(axis.is_periodic for axis in axes):
            raise InputError("`boundary` has no side to act on, since all are periodic. Check `bc`")
        if self.initial and "t" not in self.layout.axes:
            raise InputError("`initial` would replace the whole field. Name an axis t in `axes`")
        if not (self.boundary or self.initial or any(axis.repeated_end for axis in axes)):
            raise InputError(
                'there is nothing to enforce. Pass `boundary`, `initial`, or endpoint="repeated" '
                "with a periodic axis"
            )

    def apply(self, u: Sequence[Array]) -> list[Array]:
        layout = self.layout.fitted([array.shape for array in u], free="n")
        v = layout.empty()
        _core.enforce_values(
            self.geometry.core,
            layout.views(u, self.is_vector),
            layout.views(v, self.is_vector),
            self.is_vector,
            layout.order(self.is_vector),
            self.boundary,
            self.initial,
            self.variables,
            self.times.tolist(),
            *self.reaches,
        )
        return v

    def factors(self) -> dict[str, Array]:
        """The linear part is a tensor product. These are its matrices, by axis.

        Each is the blend with zero values along that axis alone, applied to the unit vectors.
        """

        def probe(axis: _core.Axis, units: Array, boundary: str, initial: str) -> Array:
            line = _core.Geometry.grid(self.grid.location, [axis], None, None)
            images = np.empty_like(units)
            instants = self.times.tolist()
            _core.enforce_values(
                line, [units], [images], False, [0], boundary, initial, "", instants, *self.reaches
            )
            return images

        matrices = {}
        any_fixed = any("fixed" in axis.sides for axis in self.grid.axes)
        for letter, axis in zip(self.layout.space, self.grid.axes, strict=True):
            is_held = self.boundary and ("fixed" in axis.sides or not any_fixed)
            units = np.eye(len(axis.points))[:, None, :, None, None]
            matrix = probe(axis, units, "0" if is_held else "", "")[:, 0, :, 0, 0].T
            matrices[letter] = np.flip(matrix) if letter in self.layout.descending else matrix
        if self.initial:
            units = np.eye(len(self.times))[:, :, None, None, None].repeat(2, axis=2)
            matrices["t"] = probe(_core.Axis.uniform(0, 2, 1, 0), units, "", "0")[:, :, 0, 0, 0].T
        return matrices


def enforce_values(
    u: Field,
    *,
    axes: str,
    boundary: str | float | None = None,
    initial: str | float | None = None,
    dt: float | None = None,
    time: ArrayLike | None = None,
    blend: float = 0.25,
    blend_time: float = 0.25,
    **grid: Unpack[GridOptions],
) -> Field:
    """Makes boundary values, initial values and repeated periodic ends exact, by a smooth blend.

    `boundary` and `initial` are expressions in x, y, z and t: one, or one for each component.
    """
    arrays = arrays_of(u, "u")
    require_finite(arrays, "u")
    options = surveyed(arrays, axes, grid, False)
    shapes = [array.shape for array in arrays]
    blender = Blend(shapes, axes, (boundary, initial), (dt, time), (blend, blend_time), options)
    return cast(Field, packed(stored_like(blender.apply(arrays), arrays)))
