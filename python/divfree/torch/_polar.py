"""A layer that gives an orbit a constant angular momentum, by writing it in polar form."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from divfree import _core
from divfree._arrays import Array
from divfree._errors import InputError
from divfree._options import times
from divfree._polar import find_orbits
from divfree.torch._bridge import constant, double, result_type
from divfree.torch._orbit_fit import Fit, Gaps, Quadrature, by_sample, nearest_orbit, take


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


class Polar(torch.nn.Module):
    """Gives a motion with m r × v = L₀ at the given times, as `divfree.reparam_polar` does.

    Radii stay as they are, and positions give the nearest such orbit. φ = φ₀ + ∫ L₀ / (m r²) dt,
    where log r is a polynomial of degree 5 on each interval. ṙ comes from one of degree 6.
    """

    def __init__(self, time: ArrayLike, *, particle_mass: float = 1.0) -> None:
        super().__init__()
        count = int(np.size(np.asarray(time)))
        t = times(count, None, time)
        if t is None or count < 2:
            raise InputError("one time gives no velocity. Give at least two")
        if not 0 < particle_mass < np.inf:
            raise InputError(f"particle_mass={particle_mass} has no meaning. Give a positive one")
        self.particle_mass = particle_mass
        self._at_points, self._slopes = slope_stencils(t)
        self._time = t
        self._may_have_gaps = _core.has_long_step(t.tolist())
        self._for_radii, self._for_fit = Quadrature.at(t, False), Quadrature.at(t, True)

    def _refuse_gaps(self, arrays: Sequence[Array]) -> list[Array]:
        """The core raises an error if the radii do not tell the angle turned across a gap."""
        radius, rate = arrays
        list(find_orbits(self._time, radius[..., None], rate))
        return [np.zeros_like(rate)]

    def _keep_radius(self, radius: Tensor, rate: Tensor | None, phi0: Tensor | None) -> Fit:
        if rate is None:
            raise InputError(
                "radii alone do not tell the angular momentum. Pass `angular_momentum`"
            )
        if not bool(((radius > 0) & radius.isfinite()).all()):
            raise InputError(
                "a radius is not positive and finite, so the angle has no meaning. Let the network "
                "predict log r"
            )
        r = double(radius, radius)
        if self._may_have_gaps:
            constant(self._refuse_gaps, [r, rate])
        steps = self._for_radii.terms(r.log()).sum(-1)
        angle = rate[..., None] * torch.nn.functional.pad(steps.cumsum(-1), (1, 0))
        return Fit(r, angle if phi0 is None else angle + phi0[..., None], rate[..., None], None)

    def _motion(self, fit: Fit) -> tuple[Tensor, Tensor]:
        r, angle, rate, axes, gaps = fit
        points, slopes = self._at_points, self._slopes
        if any(gaps):
            points, slopes = by_sample(partial(slope_stencils, self._time), gaps, r.shape[:-1])
        speed = ((take(r, points) - r[..., None]) * double(slopes, r)).sum(-1)
        outward = torch.stack([angle.cos(), angle.sin()], -1)
        onward = torch.stack([-angle.sin(), angle.cos()], -1)
        if axes is not None:
            outward, onward = outward @ axes, onward @ axes
        return r[..., None] * outward, speed[..., None] * outward + (rate / r)[..., None] * onward

    def forward(
        self,
        radius: Tensor | None = None,
        angular_momentum: Tensor | float | None = None,
        phi0: Tensor | float | None = None,
        *,
        position: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        """Positions and velocities, from radii (..., times) or positions (..., times, 2 or 3).

        L₀ and φ₀ have one value, or one for each sample. Positions can do without both, which are
        then fitted. For radii, φ₀ is 0 by default.
        """
        count = len(self._time)
        if position is not None and radius is None:
            given, samples = position, position.shape[:-2]
            if position.shape[-2:] not in ((count, 2), (count, 3)):
                raise InputError(
                    f"`position` has the shape {tuple(position.shape)}. Give (..., {count}, 2 or 3)"
                )
        elif radius is not None and position is None:
            given, samples = radius, radius.shape[:-1]
            if radius.shape[-1:] != (count,):
                raise InputError(
                    f"`radius` has the shape {tuple(radius.shape)}. Give (..., {count}), with the "
                    "times last, or pass positions as `position`"
                )
        else:
            raise InputError("give either `radius` or `position`")
        momentum, start = (
            None if values is None else double(values, given).expand(samples)
            for values in (angular_momentum, phi0)
        )
        rate = None if momentum is None else momentum / self.particle_mass
        positions, velocities = self._motion(
            self._keep_radius(given, rate, start)
            if position is None
            else nearest_orbit(self._time, self._for_fit, given, rate, start)
        )
        return positions.to(result_type(given)), velocities.to(result_type(given))
