"""What the layer Polar asks of the core. Each sample's orbit is one frame of these maps."""

from collections.abc import Sequence
from functools import cached_property, lru_cache, partial
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from divfree import _core
from divfree._arrays import Array
from divfree._layers.core_map import Arrays, CoreMap
from divfree._polar import find_orbits

KEPT_POINTS = 2**17
"""The orbits that are kept for the backward pass have this many points in all."""

Gaps = Sequence[int]
"""For each gap in an orbit's times, the index of the first point after it."""


def slope_stencils(time: Array, gaps: Gaps = ()) -> tuple[Array, Array]:
    """For each time, the indices of the seven around it and their weights in the derivative.

    No stencil reaches across a gap in time.
    """
    points = np.zeros((len(time), min(7, len(time))), int)
    weights = np.zeros(points.shape)
    for begin, end in pairwise((0, *gaps, len(time))):
        width = min(7, end - begin)
        used = np.clip(np.arange(begin, end) - 3, begin, end - width)[:, None] + np.arange(width)
        offsets = (time[used] - time[begin:end, None]).tolist()
        points[begin:end, :width] = used
        weights[begin:end, :width] = [_core.difference_weights(row, 1) for row in offsets]
    return points, weights


def gauss_rules(time: Array, is_for_fit: bool, gaps: Gaps = ()) -> tuple[Array, Array, Array]:
    """The members of a Quadrature."""
    rules = _core.interval_rules(time.tolist(), is_for_fit, gaps)
    basis = np.array([rule.basis for rule in rules])[..., : len(time)]
    points = np.array([rule.first for rule in rules])[:, None] + np.arange(basis.shape[-1])
    return np.minimum(points, len(time) - 1), basis, np.array([rule.weights for rule in rules])


class GapCheck(CoreMap):
    """Gives 0 for radii and a rate, unless they do not tell the angle turned across a gap."""

    outputs = ((),)

    def __init__(self, time: Array) -> None:
        self._time = time

    def value(self, u: Arrays, fixed: Arrays) -> list[Array]:
        radius, rate = fixed
        list(find_orbits(self._time, radius[..., None], rate))
        return [np.zeros_like(rate)]


class Fitted:
    """One sample's nearest orbit. Its Jacobian is factorised only once a derivative is wanted."""

    def __init__(
        self, time: Array, position: bytes, dtype: str, known: tuple[tuple[str, float], ...]
    ) -> None:
        points, values = np.frombuffer(position, dtype).reshape(len(time), -1), dict(known)
        (self.orbit,) = find_orbits(time, points, values.get("rate"), values.get("phi0"))

    @cached_property
    def jacobian(self) -> _core.OrbitJacobian:
        return self.orbit.jacobian()


class NearestOrbits(CoreMap):
    """Fits positions, which are followed by the values of those of "rate" and "phi0" in `known`.

    It gives the optimum, the unit of length, the axes, the Gauss rules and the stencils for ṙ.
    """

    is_wide = True

    def __init__(self, time: Array, known: Sequence[str]) -> None:
        self._known = known
        self._fit = lru_cache(max(1, KEPT_POINTS // len(time)))(partial(Fitted, time))
        self._rules = lru_cache(16)(partial(gauss_rules, time, True))
        self._stencils = lru_cache(16)(partial(slope_stencils, time))
        tables = *self._rules(()), *self._stencils(())
        self.outputs = [(3 * len(time) + 1,), (1,), (4, 3), *(table.shape for table in tables)]

    def fitted(self, fixed: Arrays, frame: tuple[int, ...]) -> Fitted:
        position, *values = (array[frame] for array in fixed)
        known = tuple(zip(self._known, map(float, values), strict=True))
        return self._fit(position.tobytes(), position.dtype.str, known)

    def value(self, u: Arrays, fixed: Arrays) -> list[Array]:
        frames = fixed[0].shape[:2]
        results = [np.empty((*frames, *shape)) for shape in self.outputs]
        for frame in np.ndindex(frames):
            orbit = self.fitted(fixed, frame).orbit
            rules = self._rules(tuple(orbit.gap_ends))
            stencils = self._stencils(tuple(orbit.slope_gap_ends))
            parts: list[ArrayLike] = [orbit.unknowns, orbit.unit, orbit.axes, *rules, *stencils]
            for result, part in zip(results, parts, strict=True):
                result[frame] = part
        return results


class InverseJacobians(CoreMap):
    """Solves with the Jacobian of each fit, which is symmetric."""

    def __init__(self, time: Array, known: Sequence[str]) -> None:
        self.orbits = NearestOrbits.of(time, known)
        self.inputs = self.outputs = self.orbits.outputs[:1]

    def value(self, u: Arrays, fixed: Arrays) -> list[Array]:
        result = np.zeros_like(u[0])
        for frame in np.ndindex(result.shape[:2]):
            if u[0][frame].any():
                jacobian = self.orbits.fitted(fixed, frame).jacobian
                result[frame] = jacobian.solve(u[0][frame].tolist())
        return [result]

    def transposed(self, gradient: Arrays, fixed: Arrays, count: int) -> list[Array]:
        return self.value(gradient, fixed)
