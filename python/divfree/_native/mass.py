"""Gives a density a total, on any geometry. It needs only the volumes from the core."""

from collections.abc import Mapping, Sequence
from math import isnan, prod
from typing import Any

import numpy as np

from divfree import _core
from divfree._arrays import Array
from divfree._errors import InputError
from divfree._geometry import Geometry
from divfree._layout import Layout
from divfree._mass import repair_settings, require_time_axis
from divfree._mass_fields import require_one_component
from divfree._native.backend import Backend, Constant, Tensor, is_double, working
from divfree._native.frames import Arrangement, spoilt
from divfree._native.mass_family import Problem
from divfree._options import choice

METHODS = {
    "nearest": Problem.shift,
    "scale": Problem.scale,
    "interior": Problem.move_interior_first,
}


def column_means(columns: Array) -> tuple[Constant, Constant]:
    """For each node of a mesh that is one cell thick, the nodes of its column and their shares."""
    sizes = np.bincount(columns)
    starts, members = np.cumsum(sizes) - sizes, np.argsort(columns, kind="stable")
    slots = np.arange(sizes.max())
    is_used = slots < sizes[:, None]
    nodes = members[starts[:, None] + slots * is_used]
    return Constant(nodes[columns]), Constant((is_used / sizes[:, None])[columns])


class NativeMass:
    """Does what `enforce_mass` does, to an array of a framework.

    A call may bring `volumes` of its own, laid out like the density.
    """

    def __init__(
        self,
        shape: Sequence[int],
        axes: str,
        keywords: Mapping[str, Any],
        min: float | None = None,
        max: float | None = None,
        method: str = "interior",
    ) -> None:
        geometry = Geometry(Layout.parse(axes, [tuple(shape)]), _core.FieldKind.scalar, keywords)
        require_one_component(geometry.layout)
        if any(bound is not None and isnan(bound) for bound in (min, max)):
            raise InputError("`min` or `max` is NaN. Give a number, or leave it out")
        self._geometry, self.layout = geometry, geometry.layout
        self._frames = Arrangement(self.layout, False)
        self._volumes = Constant(self.layout.spatial_view(geometry.volumes()).ravel())
        columns = np.array(_core.columns_of_nodes(geometry.core), int)
        self._columns = column_means(columns) if columns.size == self._volumes.values.size else None
        # These are for float32 and for float64.
        self._settings = [repair_settings(min, max, method, single) for single in (True, False)]
        self._method = method

    def _lines(self, xp: Backend, array: Tensor) -> Tensor:
        """The array with all of a frame's values along its last axis."""
        (values,), (shape,) = self._frames.components(xp, [array]), self._frames.shapes
        return values.reshape(*values.shape[: -len(shape)], prod(shape))

    def _weighed(
        self, xp: Backend, density: Tensor, volumes: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """The lines of the density and of the volumes."""
        lines = self._lines(xp, density)
        if self._columns is not None:
            nodes, shares = (xp.constant(table, lines) for table in self._columns)
            lines = (lines[..., nodes] * shares).sum(axis=-1)
        if volumes is None:
            return lines, xp.constant(self._volumes, lines)
        return lines, self._lines(xp, xp.cast(volumes, lines, is_double(lines)))

    def total(self, xp: Backend, density: Tensor, volumes: Tensor | None = None) -> Tensor:
        """∫ ρ for each sample and time, in float64 if the device has that."""
        self._frames.check([density])
        (density,) = working(xp, [density])
        lines, volumes = self._weighed(xp, xp.cast(density, density, True), volumes)
        return (volumes * xp.np.where(volumes == 0, 0, lines)).sum(axis=-1)

    def _targets(self, xp: Backend, density: Tensor, mass: Any, volumes: Tensor | None) -> Tensor:
        """The wanted total of each frame, in float64 if the device has that."""
        sizes = dict(zip(self.layout.axes, density.shape, strict=True))
        frames = tuple(sizes[letter] for letter in "nt" if letter in sizes)
        if isinstance(mass, str):
            choice(mass, "mass", ["first"])
            require_time_axis(self.layout)
            return xp.np.broadcast_to(self.total(xp, density, volumes)[..., :1], frames)
        mass = xp.cast(mass, density, True)
        shape = tuple(mass.shape)
        if len(shape) == 1 and len(frames) == 2 and shape[0] == frames[0]:
            mass = mass[:, None]
        elif shape and shape != frames:
            raise InputError(
                f"`mass` has the shape {shape}. Give one total, one for each sample, or one for "
                f"each sample and time, {frames}"
            )
        return xp.np.broadcast_to(mass, frames)

    def __call__(
        self, xp: Backend, density: Tensor, mass: Any = "first", volumes: Tensor | None = None
    ) -> Tensor:
        self._frames.check([density])
        (density,) = working(xp, [density])
        settings = self._settings[is_double(density)]
        targets = self._targets(xp, density, mass, volumes)
        lines, weights = self._weighed(xp, density, volumes)
        counts = weights != 0
        # In shares of the whole volume, no unit of length can overflow float32.
        volume = weights.sum(axis=-1, keepdims=True)
        mean = xp.cast(targets[..., None] / volume, lines, is_double(lines))
        counted = xp.np.where(counts, lines, 0)
        problem = Problem(xp, counted, weights / volume, mean, *settings.bounds())
        values = METHODS[self._method](problem)

        is_finite = xp.np.isfinite(problem.total(counted) + mean)
        is_bad = is_finite & self._misses(problem, values)
        if not xp.is_traced(is_bad):
            arrays = [density] if volumes is None else [density, volumes]
            self._frames.refuse_first(
                xp, is_bad, arrays, lambda x, frame: self._repair(x, xp.to_numpy(targets), frame)
            )
        values = xp.np.where(counts, spoilt(xp, values, is_bad | ~is_finite), lines)
        component = values.reshape(*values.shape[:-1], *self._frames.shapes[0])
        return self._frames.arrays(xp, [component], [density])[0]

    def _misses(self, problem: Problem, values: Tensor) -> Tensor:
        """Whether a frame's total is off by more than the rounding of the sums."""
        size = problem.total(abs(values)) + abs(problem.mass)
        rounding = problem.xp.precision(values)
        # If the result is far smaller than the input, two steps leave the square of the rounding.
        allowed = 16 * rounding * (size + 16 * rounding * problem.total(abs(problem.density)))
        is_near = abs(problem.mass - problem.total(values)) <= allowed
        return ~is_near | (problem.low > problem.high)

    def _repair(self, arrays: Sequence[Array], targets: Array, frame: tuple[int, int]) -> None:
        """Has the core repair one frame, so that it names the fault."""
        layout = self.layout.with_frames(1, 1)
        density, *volumes = (layout.views([array])[0] for array in arrays)
        given = zip("nt", frame, strict=True)
        target = targets[tuple(index for letter, index in given if letter in layout.axes)]
        weights = volumes[0] if volumes else self._volumes.values.reshape(density.shape)
        self._settings[arrays[0].itemsize == 8].require_repair(density, weights, float(target))
