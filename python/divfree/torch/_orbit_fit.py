"""The nearest orbit as a differentiable function of the positions.

The core finds the optimum z, which solves some equations F(z, inputs) = 0, but it gives no
derivatives. So we take Newton steps z ← z − J⁻¹ F in PyTorch, where J is the Jacobian of F at the
optimum. Since F is already 0, a step leaves the value as it is, but each makes one more order of
the derivatives of z by the inputs exact.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from divfree._errors import InputError
from divfree._layers.framework import Framework
from divfree.torch._orbit_maps import InverseJacobians

EXACT_ORDERS = 2


def double(values: object, like: Tensor) -> Tensor:
    return torch.as_tensor(values, dtype=torch.float64, device=like.device)


def nan_unless(framework: Framework, is_good: Tensor, given: Tensor, message: str) -> Tensor:
    """0 for each sample that `is_good`, and NaN for the others.

    An eager call raises the message instead, unless the sample's `given` values were not finite.
    """
    if not framework.is_traced(given) and (given.isfinite().all(-1) & ~is_good).any():
        raise InputError(message)
    return torch.where(is_good, 0, double(np.nan, given))


def flat_index(points: Tensor, like: Tensor) -> Tensor:
    """The tables come as floats, which are NaN for a sample that failed."""
    return points.nan_to_num().long().flatten(-2).expand(*like.shape[:-1], -1)


def take(values: Tensor, points: Tensor) -> Tensor:
    """Looks up values of the shape (..., times) at a table of indices.

    The table is shared by all samples, or is given for each.
    """
    return torch.unflatten(values.gather(-1, flat_index(points, values)), -1, points.shape[-2:])


class Quadrature(NamedTuple):
    """A Gauss rule for ∫ dt / r² over each step in time.

    For each step, `points` has the indices of the times nearby, `basis` interpolates log r from
    those to the Gauss points, and `weights` has their weights. Those of a gap are zero.
    """

    points: Tensor
    basis: Tensor
    weights: Tensor

    def terms(self, log_radius: Tensor) -> Tensor:
        """The terms of the integrals, by step and Gauss point."""
        nearby = take(log_radius, self.points)[..., None, :]
        return self.weights * (-2 * (nearby * self.basis).sum(-1)).exp()


class Fit(NamedTuple):
    """An orbit in polar form.

    `rate` is L₀ / m. In 3-D, the rows of `axes` are the two axes of the orbit's plane. The last two
    members are the stencils that give ṙ.
    """

    radius: Tensor
    angle: Tensor
    rate: Tensor
    axes: Tensor | None
    slope_points: Tensor
    slope_weights: Tensor


def follow_root(
    root: Tensor, equations: Callable[[Tensor], Tensor], solve: Callable[[Tensor], Tensor]
) -> Tensor:
    """Gives a known root its derivatives by whatever else the equations depend on."""
    for _ in range(EXACT_ORDERS):
        residual = equations(root)
        root = root - solve(residual - residual.detach())
    return root


def follow_plane(framework: Framework, position: Tensor, axes: Tensor) -> Tensor:
    """The axes of the nearest plane, whose normal is an eigenvector of the positions' moments."""
    tangents, normal, reference = axes[..., :2, :], axes[..., 2, :], axes[..., 3, :]
    local = position @ axes[..., :3, :].mT
    moments = local.mT @ local

    def equations(tilt: Tensor) -> Tensor:
        image = (moments[..., :2] * tilt[..., None, :]).sum(-1) + moments[..., 2]
        return image[..., :2] - image[..., 2:] * tilt

    fixed = moments.detach()
    jacobian = fixed[..., :2, :2] - fixed[..., 2:, 2:] * double(np.eye(2), fixed)
    fault = nan_unless(
        framework,
        torch.linalg.det(jacobian) > 1e-14 * jacobian.square().sum((-2, -1)),
        jacobian.flatten(-2),
        "a path is radial, so it has no plane to follow. Give 2-D positions",
    )
    inverse = torch.linalg.inv_ex(jacobian).inverse + fault[..., None, None]
    tilt = follow_root(
        torch.zeros_like(normal[..., :2]),
        equations,
        lambda residual: (inverse * residual[..., None, :]).sum(-1),
    )
    normal = normalize(normal + (tilt[..., None] * tangents).sum(-2), dim=-1)
    first = normalize(reference - (reference * normal).sum(-1, keepdim=True) * normal, dim=-1)
    return torch.stack([first, torch.linalg.cross(normal, first)], -2)


def nearest_orbit(
    framework: Framework,
    inverse: InverseJacobians,
    position: Tensor,
    rate: Tensor | None,
    phi0: Tensor | None,
) -> Fit:
    """Fits an orbit to each of (samples, 1, times, 2 or 3) positions.

    `rate` and `phi0` have a value for each sample, or else are fitted.
    """
    samples, (count, dimension) = position.shape[:-2], position.shape[-2:]
    fixed = [values.detach() for values in (position, rate, phi0) if values is not None]
    optimum, unit, frame, *tables, slope_points, slope_weights = framework.core(
        inverse.orbits, [], fixed
    )
    quadrature = Quadrature(*tables)
    is_gap = (quadrature.weights == 0).all(-1)
    points = double(position, position) / unit[..., None]
    axes = follow_plane(framework, points, frame) if dimension == 3 else None
    x, y = (points if axes is None else points @ axes.mT).unbind(-1)
    given_radius, given_angle = (x * x + y * y).sqrt(), torch.atan2(y, x)

    def unpack(unknowns: Tensor) -> tuple[Tensor, ...]:
        own_rate = unknowns[..., -1:] if rate is None else rate[..., None] / unit**2
        return *unknowns[..., :-1].reshape(*samples, count, 3).unbind(-1), own_rate

    def equations(unknowns: Tensor) -> Tensor:
        """The gradient of the fit's Lagrangian, up to constants such as whole turns."""
        multiplier, log_radius, angle_change, own_rate = unpack(unknowns)
        radius, angle = log_radius.exp(), given_angle + angle_change
        terms = quadrature.terms(log_radius)
        start = multiplier[..., :1] if phi0 is None else angle[..., :1] - phi0[..., None]
        steps = torch.where(is_gap, multiplier[..., 1:], angle.diff() - own_rate * terms.sum(-1))
        constraints = torch.cat([start, steps], -1)
        pulls = multiplier[..., 1:, None] * terms
        by_point = (pulls[..., None] * quadrature.basis).sum(-2).flatten(-2)
        by_radius = (radius * (radius - given_radius * angle_change.cos())).scatter_add(
            -1, flat_index(quadrature.points, radius), 2 * own_rate * by_point
        )
        onward = multiplier[..., 1:].masked_fill(is_gap, 0)
        arriving = (
            pad(onward, (1, 0)) if phi0 is None else torch.cat([multiplier[..., :1], onward], -1)
        )
        by_angle = radius * given_radius * angle_change.sin() + arriving - pad(onward, (0, 1))
        by_rate = -pulls.sum((-2, -1))[..., None]
        return torch.cat(
            [torch.stack([constraints, by_radius, by_angle], -1).flatten(-2), by_rate], -1
        )

    _, log_radius, angle_change, own_rate = unpack(
        follow_root(optimum, equations, lambda side: framework.core(inverse, [side], fixed)[0])
    )
    radius, angle = unit * log_radius.exp(), given_angle + angle_change
    return Fit(radius, angle, unit**2 * own_rate, axes, slope_points, slope_weights)
