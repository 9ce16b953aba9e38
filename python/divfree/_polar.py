"""Trajectories with a constant angular momentum."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypedDict, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike

from divfree import _core
from divfree._arrays import Array, broadcast, precision, real, require_finite
from divfree._errors import InputError
from divfree._labelled import takes_xarray
from divfree._options import choice, times


class Orbit(NamedTuple):
    """Positions and velocities in float64 with the components last, and each sample's L₀ and φ₀."""

    position: Array
    velocity: Array
    angular_momentum: Array
    phi0: Array


@dataclass(frozen=True)
class OrbitReport:
    """The figures of the program reparam_polar, as arrays with a value for each sample.

    The figures of the input are None for radii, and those of the energy are None without `mu`.
    """

    angular_momentum: Array
    phi0: Array
    normal: Array
    """The normal of the orbit's plane, with its three components last."""
    drift_before: Array | None
    """max ‖m r × v − L₀‖ / ‖L₀‖, with v from polynomials through the given positions."""
    drift_after: Array
    energy_drift_before: Array | None
    """The largest distance of v² / 2 − μ / r from its median, relative to that."""
    energy_drift_after: Array | None
    change: Array | None
    """The farthest that a point moved, over the largest radius."""
    out_of_plane: Array | None
    """The input's largest distance from the plane, relative to its radius."""
    extrapolated: Array
    """The fraction of the time that is spent beyond the end of a kept path."""
    gaps: Array
    """The number of gaps in time across which the angle is not integrated."""
    unresolved_steps: Array
    """The number of further such steps, which do not resolve a close approach."""
    largest_turn: Array
    """The largest angle of one step that is not a gap in time."""
    notes: tuple[str, ...]


class PolarOptions(TypedDict, total=False):
    radius: ArrayLike | None
    position: ArrayLike | None
    time: ArrayLike | None
    dt: float | None
    angular_momentum: ArrayLike | None
    phi0: ArrayLike | None
    particle_mass: float
    keep: str
    mu: float | None


def in_three_dimensions(points: Array) -> list[list[float]]:
    """One sample's points as the library takes them, padded with zeros."""
    padded: list[list[float]] = np.pad(points, ((0, 0), (0, 3 - points.shape[-1]))).tolist()
    return padded


def find_orbits(
    time: Array,
    points: Array,
    angular_momentum: ArrayLike | None = None,
    phi0: ArrayLike | None = None,
    particle_mass: float = 1.0,
    keep: str = "nearest",
) -> Iterator[_core.Orbit]:
    """Yields an orbit for each sample of `points`.

    They have the shape (..., times, 2 or 3) if they are positions, and (..., times, 1) if radii.
    """
    samples, dimension = points.shape[:-2], points.shape[-1]

    def per_sample(values: ArrayLike | None, name: str) -> Array:
        if values is None:
            return np.full(samples, None)
        require_finite([real(values, name)], name)
        return broadcast(real(values, name), samples, name)

    momenta, angles = per_sample(angular_momentum, "angular_momentum"), per_sample(phi0, "phi0")
    for sample in np.ndindex(samples):
        yield _core.orbit(
            time.tolist(),
            in_three_dimensions(points[sample]),
            dimension,
            keep,
            particle_mass,
            momenta.item(sample),
            angles.item(sample),
            precision([points]),
        )


def report_on(
    orbit: Orbit, figures: Sequence[_core.OrbitFigures], has_positions: bool, has_mu: bool
) -> OrbitReport:
    def by_sample(name: str, *components: int) -> Array:
        values = [getattr(sample, name) for sample in figures]
        return np.reshape(values, (*np.shape(orbit.phi0), *components))

    return OrbitReport(
        angular_momentum=orbit.angular_momentum,
        phi0=orbit.phi0,
        normal=by_sample("normal", 3),
        drift_before=by_sample("drift_before") if has_positions else None,
        drift_after=by_sample("drift_after"),
        energy_drift_before=by_sample("energy_drift_before") if has_positions and has_mu else None,
        energy_drift_after=by_sample("energy_drift_after") if has_mu else None,
        change=by_sample("change") if has_positions else None,
        out_of_plane=by_sample("out_of_plane") if has_positions else None,
        extrapolated=by_sample("extrapolated"),
        gaps=by_sample("gaps"),
        unresolved_steps=by_sample("unresolved_steps"),
        largest_turn=by_sample("largest_turn"),
        notes=tuple(_core.orbit_notes(figures)),
    )


@overload
def reparam_polar(
    *, return_report: Literal[False] = False, **options: Unpack[PolarOptions]
) -> Orbit: ...
@overload
def reparam_polar(
    *, return_report: Literal[True], **options: Unpack[PolarOptions]
) -> tuple[Orbit, OrbitReport]: ...
@takes_xarray("position", "radius")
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
    mu: float | None = None,
    return_report: bool = False,
) -> Orbit | tuple[Orbit, OrbitReport]:
    """Gives a trajectory about the origin the same m r × v at every time.

    `radius` has the shape (..., times), or `position` (..., times, 2 or 3). Positions can do
    without `angular_momentum`, which is then estimated for each sample. By default they
    give the nearest such orbit; `keep` may also be "radius" or "path".

    With `return_report`, the result is the orbit and an `OrbitReport`. That has the drift of the
    energy too if `mu` gives G M of the central body.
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
    figures = []
    for sample, orbit in zip(np.ndindex(samples), orbits, strict=True):
        motion[:, *sample] = orbit.positions, orbit.velocities
        constants[:, *sample] = orbit.angular_momentum, orbit.phi0
        if return_report:
            original = in_three_dimensions(points[sample]) if dimension > 1 else []
            figures.append(
                _core.measure_orbit(instants.tolist(), original, orbit, particle_mass, mu)
            )
    position, velocity = np.ascontiguousarray(motion[..., : max(dimension, 2)])
    result = Orbit(np.asarray(position), np.asarray(velocity), constants[0], constants[1])
    if not return_report:
        return result
    return result, report_on(result, figures, dimension > 1, mu is not None)
