"""The methods of the core's enforce_mass, without any branch on the values.

Arrays have a frame's values along their last axis, and a frame's numbers keep that axis.
"""

from dataclasses import dataclass
from math import inf, isfinite
from typing import NamedTuple

from divfree._native.backend import Backend, Tensor

# A value this near a bound, relative to the largest value, counts as at it; see margin_of_bounds.
MARGIN = 5e-7


class Course(NamedTuple):
    """What becomes of each value: start + μ · direction, clipped to lie between low and high."""

    start: Tensor
    direction: Tensor
    low: Tensor
    high: Tensor


@dataclass(frozen=True)
class Problem:
    """Finds the μ that gives each frame its total. Values whose volume is 0 must be finite."""

    xp: Backend
    density: Tensor
    volumes: Tensor
    mass: Tensor
    low: float
    high: float

    @property
    def _is_bounded(self) -> bool:
        return isfinite(self.low) or isfinite(self.high)

    def total(self, values: Tensor) -> Tensor:
        return (self.volumes * values).sum(axis=-1, keepdims=True)

    def _filled(self, value: float) -> Tensor:
        return self.xp.np.full_like(self.mass, value)

    def shift(self) -> Tensor:
        ones = self.xp.np.ones_like(self.density)
        course = Course(self.density, ones, self._filled(self.low), self._filled(self.high))
        return self._member(course, self._filled(-inf), self._filled(inf))

    def scale(self) -> Tensor:
        """If no factor reaches the total, the result misses it."""
        where = self.xp.np.where
        course = Course(self.density, self.density, self._filled(self.low), self._filled(self.high))
        sense = where(self.mass < 0, self._filled(-1), self._filled(1))
        # The factor 1 + μ may not turn the sign.
        bracket = self._filled(-1), self._filled(inf)
        if self._is_bounded and self.low < 0 < self.high:
            # With values of both signs, several factors may give the total. This brackets the one
            # next to 1, which Newton's method finds in the core.
            plain = Course(*map(self.xp.detached, course))
            is_free = (plain.start >= self.low) & (plain.start <= self.high)
            slope = self.total(where(is_free, plain.start, 0))
            step = self._missing(plain, 0) / slope
            for multiple in (0, 1, 2, 4, 16):
                bracket = self._narrowed(plain, sense, *bracket, multiple * step)[:2]
        return self._member(course, *bracket, sense, least_mu=-1)

    def move_interior_first(self) -> Tensor:
        """Each frame shifts, stretches or spills: the first of these that reaches its total."""
        if not self._is_bounded:
            return self.shift()
        np, density = self.xp.np, self.density
        low, high = self._filled(self.low), self._filled(self.high)
        counts = self.volumes > 0
        clipped = np.where(density <= low, low, np.where(density >= high, high, density))
        is_nearer_low = clipped - low < high - clipped
        distance = np.where(is_nearer_low, clipped - low, high - clipped)
        largest = np.amax(counts * abs(clipped), axis=-1, keepdims=True)
        is_inner = counts & (distance > MARGIN * largest)

        missing = self.mass - self.total(clipped)
        bound = np.where(missing < 0, low, high)
        shifts = abs(missing) <= self.total(is_inner * distance)
        room = abs(self.total(np.where(is_inner, bound - clipped, 0)))
        spills = ~shifts & (abs(missing) > room)
        # A shift ends at the nearer bound, and at that bound's mirror image about the value. A
        # stretch moves the values in proportion to their distances. Once they are all at the
        # bound, the rest spills into the values that were at one from the start.
        course = Course(
            start=np.where(spills & is_inner, bound, clipped),
            direction=(is_inner != spills) * np.where(shifts | spills, 1, distance),
            low=np.where(shifts & ~is_nearer_low, np.maximum(clipped - distance, low), low),
            high=np.where(shifts & is_nearer_low, np.minimum(clipped + distance, high), high),
        )
        return self._member(course, self._filled(-inf), self._filled(inf))

    def _missing(self, course: Course, mu: Tensor) -> Tensor:
        values = self.xp.np.clip(course.start + mu * course.direction, course.low, course.high)
        return self.xp.detached(self.mass - self.total(values))

    def _narrowed(
        self, course: Course, sense: Tensor, below: Tensor, above: Tensor, mu: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Moves an end of the bracket to μ, if that is inside, and says if the root is above μ."""
        where = self.xp.np.where
        is_inside = (mu > below) & (mu < above)
        is_short = sense * self._missing(course, mu) > 0
        below = where(is_inside & is_short, mu, below)
        return below, where(is_inside & ~is_short, mu, above), mu <= below

    def _piece(
        self, course: Course, sense: Tensor, below: Tensor, above: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Which values are at their lower limit, and which at their upper one, at the wanted μ.

        The total is linear in μ between the places where a value meets a limit. A binary search of
        those places finds the right piece in a number of steps that the shape alone decides.
        """
        np = self.xp.np
        start, direction, low, high = course
        moves, falls = direction != 0, direction < 0
        at_low, at_high = (low - start) / direction, (high - start) / direction
        places = self.xp.sort(
            np.concatenate([np.where(moves, x, inf) for x in (at_low, at_high)], -1)
        )
        count = int(places.shape[-1])
        passed = np.zeros_like(below, dtype=np.int32)
        for power in reversed(range(count.bit_length())):
            mu = self.xp.pick(places, np.clip(passed + (2**power - 1), 0, count - 1))
            below, above, is_beyond = self._narrowed(course, sense, below, above, mu)
            passed = np.where(is_beyond, passed + 2**power, passed)
        is_low = np.where(falls, at_low <= below, at_low >= above)
        is_high = np.where(falls, at_high >= above, at_high <= below)
        return np.where(moves, is_low, start <= low), np.where(moves, is_high, start >= high)

    def _member(
        self,
        course: Course,
        below: Tensor,
        above: Tensor,
        sense: Tensor = 1,
        least_mu: float = -inf,
    ) -> Tensor:
        """The values for the μ within a bracket that gives the total.

        `sense` is 1 if the total rises with μ, and else −1. Only the last lines carry derivatives.
        """
        np, detached = self.xp.np, self.xp.detached
        start, direction = course.start, course.direction
        plain = Course(*map(detached, course))
        if self._is_bounded:
            is_low, is_high = self._piece(plain, sense, below, above)
            start = np.where(is_low, course.low, np.where(is_high, course.high, start))
            direction = np.where(is_low | is_high, 0, direction)
        slope = self.total(direction)
        slope = np.where(slope == 0, inf, slope)
        mu = (self.mass - self.total(start)) / slope
        values = start + mu * direction
        # A second step takes up the rounding of the first, which is large if the total is small.
        values = values + detached((self.mass - self.total(values)) / slope * direction)
        if self._is_bounded:
            # Rounding alone can carry a value past a limit, so this leaves the derivatives alone.
            kept = detached(values)
            values = np.clip(kept, plain.low, plain.high) + (values - kept)
        # The error of μ is a few roundings of 1.
        return np.where(mu < least_mu - 8 * self.xp.precision(mu), 0, values)
