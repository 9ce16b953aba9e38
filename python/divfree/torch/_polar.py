"""A layer that gives an orbit a constant angular momentum, by writing it in polar form."""

from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from divfree import _core
from divfree._arrays import Array
from divfree._errors import InputError
from divfree._layers.framework import Framework
from divfree._layers.recipe import FromRecipe
from divfree._options import times
from divfree.torch._framework import Module
from divfree.torch._orbit_fit import Fit, Quadrature, double, nan_unless, nearest_orbit, take
from divfree.torch._orbit_maps import GapCheck, InverseJacobians, gauss_rules, slope_stencils


def motion(fit: Fit) -> tuple[Tensor, Tensor]:
    r, angle, rate, axes, points, slopes = fit
    speed = ((take(r, points) - r[..., None]) * slopes).sum(-1)
    outward = torch.stack([angle.cos(), angle.sin()], -1)
    onward = torch.stack([-angle.sin(), angle.cos()], -1)
    if axes is not None:
        outward, onward = outward @ axes, onward @ axes
    return r[..., None] * outward, speed[..., None] * outward + (rate / r)[..., None] * onward


class PolarForm(FromRecipe):
    """The work of the layer Polar."""

    def __init__(self, time: Array, particle_mass: float) -> None:
        self._time, self._particle_mass = time, particle_mass
        self._rules, self._stencils = gauss_rules(time, False), slope_stencils(time)
        self._gap_check = GapCheck.of(time) if _core.has_long_step(time.tolist()) else None
        self._fits: dict[tuple[str, ...], InverseJacobians] = {}

    def _keep_radius(
        self, framework: Framework, radius: Tensor, rate: Tensor | None, phi0: Tensor | None
    ) -> Fit:
        if rate is None:
            raise InputError(
                "radii alone do not tell the angular momentum. Pass `angular_momentum`"
            )
        r = double(radius, radius)
        fault = nan_unless(
            framework,
            ((r > 0) & r.isfinite()).all(-1),
            r,
            "a radius is not positive, so the angle has no meaning. Let the network predict log r",
        )
        if self._gap_check is not None:
            fault = fault + framework.core(self._gap_check, [], [r.detach(), rate.detach()])[0]
        r = r + fault[..., None]
        steps = Quadrature(*(double(table, r) for table in self._rules)).terms(r.log()).sum(-1)
        angle = rate[..., None] * torch.nn.functional.pad(steps.cumsum(-1), (1, 0))
        if phi0 is not None:
            angle = angle + phi0[..., None]
        return Fit(r, angle, rate[..., None], None, *(double(table, r) for table in self._stencils))

    def _nearest(
        self, framework: Framework, position: Tensor, rate: Tensor | None, phi0: Tensor | None
    ) -> Fit:
        known = ("rate",) * (rate is not None) + ("phi0",) * (phi0 is not None)
        if known not in self._fits:
            self._fits[known] = InverseJacobians.of(self._time, known)
        return nearest_orbit(framework, self._fits[known], position, rate, phi0)

    def run(
        self, framework: Framework, kind: str, values: Tensor, *constants: Any
    ) -> tuple[Tensor, ...]:
        """`kind` says whether the values are a "radius" or a "position". L₀ and φ₀ follow."""
        given, count = framework.floats(values), len(self._time)
        if kind == "position" and given.shape[-2:] not in ((count, 2), (count, 3)):
            raise InputError(
                f"`position` has the shape {tuple(given.shape)}. Give (..., {count}, 2 or 3)"
            )
        if kind == "radius" and given.shape[-1:] != (count,):
            raise InputError(
                f"`radius` has the shape {tuple(given.shape)}. Give (..., {count}), with the "
                "times last, or pass positions as `position`"
            )
        samples = given.shape[: -2 if kind == "position" else -1]
        momentum, start = (
            None if each is None else double(each, given).expand(samples).reshape(-1, 1)
            for each in constants
        )
        rate = None if momentum is None else momentum / self._particle_mass
        frames = given.reshape(-1, 1, *given.shape[len(samples) :])
        method = self._nearest if kind == "position" else self._keep_radius
        return tuple(
            part.reshape(*samples, *part.shape[2:]).to(given.dtype)
            for part in motion(method(framework, frames, rate, start))
        )


class Polar(Module):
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
        self._hold(PolarForm.of(t, particle_mass))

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
        if (radius is None) == (position is None):
            raise InputError("give either `radius` or `position`")
        kind, values = ("radius", radius) if position is None else ("position", position)
        positions, velocities = self._run(kind, values, angular_momentum, phi0)
        return positions, velocities
