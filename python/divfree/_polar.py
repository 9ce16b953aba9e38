"""Trajectories with a constant angular momentum."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from divfree import _core
from divfree._arrays import Array, broadcast, precision, real, require_finite
from divfree._errors import InputError
from divfree._options import choice, times


class Orbit(NamedTuple):
    """Positions and velocities in float64, components last, and each sample's L₀ and φ₀."""

    position: Array
    velocity: Array
    angular_momentum: Array
    phi0: Array


def find_orbits(
    time: Array,
    points: Array,
    angular_momentum: ArrayLike | None = None,
    phi0: ArrayLike | None = None,
    particle_mass: float = 1.0,
    keep: str = "nearest",
) -> Iterator[_core.Orbit]:
    """One for each sample of `points`, (..., times, 1 to 3). A lone coordinate is a radius."""
    samples, (count, dimension) = points.shape[:-2], points.shape[-2:]

    def per_sample(values: ArrayLike | None, name: str) -> Array:
        if values is None:
            return np.full(samples, None)
        require_finite([real(values, name)], name)
        return broadcast(real(values, name), samples, name)

    momenta, angles = per_sample(angular_momentum, "angular_momentum"), per_sample(phi0, "phi0")
    padded = np.zeros((count, 3))
    for sample in np.ndindex(samples):
        padded[:, :dimension] = points[sample]
        yield _core.orbit(
            time.tolist(),
            padded.tolist(),
            dimension,
            keep,
            particle_mass,
            momenta.item(sample),
            angles.item(sample),
            precision([points]),
        )


def reparam_polar(
    *,
    radius: ArrayLike | None = None,
    position: ArrayLike | None = None,
    time: ArrayLike | None = None,
    dt: float | None = None,
    angular_momentum: ArrayLike | None = None,
    phi0: ArrayLike | None = None,
    particle_mass: float = 1.0,
    keep: str = "nearest",
) -> Orbit:
    """Gives a trajectory about the origin the same m r × v at every time.

    `radius` has the shape (..., times), or `position` (..., times, 2 or 3). Positions can do
    without `angular_momentum`, which is then estimated for each sample. By default they
    give the nearest such orbit; `keep` may also be "radius" or "path".
    """
    if position is not None and radius is None:
        points = real(position, "position")
        if points.ndim < 2 or points.shape[-1] not in (2, 3):
            raise InputError(f"`position` has the shape {points.shape}. Give (..., times, 2 or 3)")
    elif radius is not None and position is None:
        points = np.atleast_1d(real(radius, "radius"))[..., None]
    else:
        raise InputError("give either `radius` or `position`")
    samples, (count, dimension) = points.shape[:-2], points.shape[-2:]
    instants = times(count, dt, time)
    if instants is None:
        raise InputError("the times are unknown. Pass `dt` or `time`")
    choice(keep, "keep", ("nearest", "radius", "path"))
    orbits = find_orbits(instants, points, angular_momentum, phi0, particle_mass, keep)
    motion, constants = np.empty((2, *samples, count, 3)), np.empty((2, *samples))
    for sample, orbit in zip(np.ndindex(samples), orbits, strict=True):
        motion[:, *sample] = orbit.positions, orbit.velocities
        constants[:, *sample] = orbit.angular_momentum, orbit.phi0
    position, velocity = np.ascontiguousarray(motion[..., : max(dimension, 2)])
    return Orbit(np.asarray(position), np.asarray(velocity), constants[0], constants[1])
