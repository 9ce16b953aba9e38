"""The polar form as a layer."""

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from divfree import _core
from divfree._arrays import Array
from divfree._errors import InputError
from divfree._options import times
from divfree.torch._bridge import double, result_type


def windows(count: int, rows: int, before: int, width: int) -> Array:
    """For each row i, the indices from i − before on, shifted to lie among `count`."""
    width = min(width, count)
    return np.clip(np.arange(rows) - before, 0, count - width)[:, None] + np.arange(width)


def weights(places: Array, order: int) -> Array:
    return np.apply_along_axis(
        lambda row: _core.difference_weights(row.tolist(), order), -1, places
    )


class Polar(torch.nn.Module):
    """From radii at these times to a planar motion with m r × v = L₀, as `divfree.reparam_polar`.

    φ = φ₀ + ∫ L₀ / (m r²) dt, with log r of degree 5 on each interval; ṙ is of degree 6.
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
        self._at_points = windows(count, count, 3, 7)
        self._slopes = weights(t[self._at_points] - t[:, None], 1)
        self._on_intervals = windows(count, count - 1, 2, 6)
        places, shares = np.polynomial.legendre.leggauss(4)
        halves = np.diff(t)[:, None] / 2
        offsets = t[self._on_intervals] - t[:-1, None]
        self._at_gauss_points = weights(offsets[:, None] - (halves * (1 + places))[..., None], 0)
        self._shares = halves * shares

    def forward(
        self, radius: Tensor, angular_momentum: Tensor | float, phi0: Tensor | float = 0.0
    ) -> tuple[Tensor, Tensor]:
        """Radii (..., times), with one L₀ and φ₀ or one for each sample, give (..., times, 2)."""
        if radius.shape[-1:] != (len(self._slopes),):
            raise InputError(
                f"`radius` has the shape {tuple(radius.shape)}. Give (..., {len(self._slopes)}), "
                "with the times last"
            )
        if not bool(((radius > 0) & radius.isfinite()).all()):
            raise InputError(
                "a radius is not positive and finite, so the angle has no meaning. Let the network "
                "predict log r"
            )
        r = double(radius, radius)
        rate, start = (
            double(values, r).expand(r.shape[:-1])[..., None] for values in (angular_momentum, phi0)
        )
        rate = rate / self.particle_mass
        logs = (r.log()[..., self._on_intervals[:, None]] * double(self._at_gauss_points, r)).sum(
            -1
        )
        steps = (double(self._shares, r) * (-2 * logs).exp()).sum(-1)
        angle = start + rate * torch.nn.functional.pad(steps.cumsum(-1), (1, 0))
        speed = ((r[..., self._at_points] - r[..., None]) * double(self._slopes, r)).sum(-1)
        outward = torch.stack([angle.cos(), angle.sin()], -1)
        onward = torch.stack([-angle.sin(), angle.cos()], -1)
        velocity = speed[..., None] * outward + (rate / r)[..., None] * onward
        return (r[..., None] * outward).to(result_type(radius)), velocity.to(result_type(radius))
