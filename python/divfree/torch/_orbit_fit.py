"""The nearest orbit as a differentiable function of the positions.

The core finds the optimum z, which solves some equations F(z, inputs) = 0, but it gives no
derivatives. So we take Newton steps z ← z − J⁻¹ F in PyTorch, where J is the Jacobian of F at the
optimum. Since F is already 0, a step leaves the value as it is, but each makes one more order of
the derivatives of z by the inputs exact.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from divfree import _core
from divfree._affine import Affine
from divfree._arrays import Array
from divfree._errors import InputError
from divfree._polar import find_orbits
from divfree.torch._bridge import apply, constant, double

EXACT_ORDERS = 2


Gaps = tuple[int, ...]
"""For each gap in an orbit's times, the index of the first point after it."""


def by_sample(
    tables: Callable[[Gaps], Sequence[Array]], gaps: Sequence[Gaps], samples: Sequence[int]
) -> list[Array]:
    """Makes the tables for each sample's gaps, and stacks them unless all samples share them."""
    distinct = {own: tables(own) for own in set(gaps)}
    if len(distinct) == 1:
        return list(distinct[gaps[0]])
    columns = zip(*(distinct[own] for own in gaps), strict=True)
    return [np.reshape(column, (*samples, *column[0].shape)) for column in columns]


def flat_index(points: Array, like: Tensor) -> Tensor:
    return torch.as_tensor(points, device=like.device).flatten(-2).expand(*like.shape[:-1], -1)


def take(values: Tensor, points: Array) -> Tensor:
    """Looks up values of the shape (..., times) at a table of indices.

    The table is shared by all samples, or is given for each.
    """
    shape = (*values.shape[:-1], *points.shape[-2:])
    return values.gather(-1, flat_index(points, values)).reshape(shape)


class Quadrature(NamedTuple):
    """A Gauss rule for ∫ dt / r² over each step in time.

    For each step, `points` has the indices of the times nearby, `basis` interpolates log r from
    those to the Gauss points, and `weights` has their weights. Those of a gap are zero.
    """

    points: Array
    basis: Array
    weights: Array

    @staticmethod
    def at(time: Array, is_for_fit: bool, gaps: Gaps = ()) -> "Quadrature":
        rules = _core.interval_rules(time.tolist(), is_for_fit, gaps)
        basis = np.array([rule.basis for rule in rules])[..., : len(time)]
        points = np.array([rule.first for rule in rules])[:, None] + np.arange(basis.shape[-1])
        weights = np.array([rule.weights for rule in rules])
        return Quadrature(np.minimum(points, len(time) - 1), basis, weights)

    def terms(self, log_radius: Tensor) -> Tensor:
        """The terms of the integrals, by step and Gauss point."""
        nearby = take(log_radius, self.points)[..., None, :]
        logs = (nearby * double(self.basis, log_radius)).sum(-1)
        return double(self.weights, logs) * (-2 * logs).exp()


class Fit(NamedTuple):
    """An orbit in polar form.

    `rate` is L₀ / m. In 3-D, the rows of `axes` are the two axes of the orbit's plane. `gaps` has
    an entry for each sample.
    """

    radius: Tensor
    angle: Tensor
    rate: Tensor
    axes: Tensor | None
    gaps: Sequence[Gaps] = ()


def follow_root(
    root: Tensor, equations: Callable[[Tensor], Tensor], solve: Callable[[Tensor], Tensor]
) -> Tensor:
    """Gives a known root its derivatives by whatever else the equations depend on."""
    for _ in range(EXACT_ORDERS):
        residual = equations(root)
        root = root - solve(residual - residual.detach())
    return root


def follow_plane(position: Tensor, axes: Tensor) -> Tensor:
    """The axes of the nearest plane, whose normal is an eigenvector of the positions' moments."""
    tangents, normal, reference = axes[..., :2, :], axes[..., 2, :], axes[..., 3, :]
    local = position @ axes[..., :3, :].mT
    moments = local.mT @ local

    def equations(tilt: Tensor) -> Tensor:
        image = (moments[..., :2] * tilt[..., None, :]).sum(-1) + moments[..., 2]
        return image[..., :2] - image[..., 2:] * tilt

    fixed = moments.detach()
    jacobian = fixed[..., :2, :2] - fixed[..., 2:, 2:] * double(np.eye(2), fixed)
    if not bool((torch.linalg.det(jacobian) > 1e-14 * jacobian.square().sum((-2, -1))).all()):
        raise InputError("a path is radial, so it has no plane to follow. Give 2-D positions")
    inverse = torch.linalg.inv(jacobian)
    tilt = follow_root(
        torch.zeros_like(normal[..., :2]),
        equations,
        lambda residual: (inverse * residual[..., None, :]).sum(-1),
    )
    normal = normalize(normal + (tilt[..., None] * tangents).sum(-2), dim=-1)
    first = normalize(reference - (reference * normal).sum(-1, keepdim=True) * normal, dim=-1)
    return torch.stack([first, torch.linalg.cross(normal, first)], -2)


def inverse_jacobians(orbits: Sequence[_core.Orbit]) -> Affine:
    """The map that solves with each orbit's Jacobian, which is symmetric.

    The Jacobians are factorised only once a derivative is asked for.
    """
    jacobians = cache(lambda: [orbit.jacobian() for orbit in orbits])

    def solve(arrays: Sequence[Array]) -> list[Array]:
        (sides,) = arrays
        if not sides.any():
            return [np.zeros_like(sides)]
        rows = zip(jacobians(), sides.reshape(len(orbits), -1).tolist(), strict=True)
        return [np.reshape([jacobian.solve(row) for jacobian, row in rows], sides.shape)]

    return Affine(solve, solve, solve)


def nearest_orbit(
    time: Array, quadrature: Quadrature, position: Tensor, rate: Tensor | None, phi0: Tensor | None
) -> Fit:
    """Fits an orbit to each sample. `rate` and `phi0` have a value for each, or else are fitted."""
    samples, (count, dimension) = position.shape[:-2], position.shape[-2:]
    given = {"rate": rate, "phi0": phi0}
    known = {name: values for name, values in given.items() if values is not None}
    orbits: list[_core.Orbit] = []

    def fit(arrays: Sequence[Array]) -> list[Array]:
        values = dict(zip(known, arrays[1:], strict=True))
        orbits.extend(find_orbits(time, arrays[0], values.get("rate"), values.get("phi0")))
        return [
            np.reshape([orbit.unknowns for orbit in orbits], (*samples, 3 * count + 1)),
            np.reshape([orbit.unit for orbit in orbits], (*samples, 1)),
            np.reshape([orbit.axes for orbit in orbits], (*samples, 4, 3)),
        ]

    optimum, unit, frame = constant(fit, [position, *known.values()])
    gaps = [tuple(orbit.gap_ends) for orbit in orbits]
    if any(gaps):
        quadrature = Quadrature(*by_sample(partial(Quadrature.at, time, True), gaps, samples))
    is_gap = torch.as_tensor(~quadrature.weights.any(-1), device=position.device)
    points = double(position, position) / unit[..., None]
    axes = follow_plane(points, frame) if dimension == 3 else None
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
        by_point = (pulls[..., None] * double(quadrature.basis, pulls)).sum(-2).flatten(-2)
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

    inverse = inverse_jacobians(orbits)
    _, log_radius, angle_change, own_rate = unpack(
        follow_root(optimum, equations, lambda residual: apply(inverse, [residual])[0])
    )
    splits = [tuple(orbit.slope_gap_ends) for orbit in orbits]
    return Fit(
        unit * log_radius.exp(), given_angle + angle_change, unit**2 * own_rate, axes, splits
    )
