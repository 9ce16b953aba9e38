"""The figures of check_mass from h5py, NumPy and SciPy, for a density and a flow on a square.

The square is periodic with side 2π, derivatives are spectral, and the frames have equal steps. The
flow must be compressible, since check_mass treats a ∇·u that may be only an error in other ways.
Norms of derivatives come from the Fourier modes, which saves transforming back. Of what the
verdicts need besides, the floors are here, but not the search for slow leaks.
"""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from math import comb, pi
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import scipy.fft
import scipy.ndimage
from numpy.typing import NDArray

Array = NDArray[Any]
Figures = dict[str, Any]
PRECISION = float(np.finfo(np.float32).eps)


class Square:
    def __init__(self, side: int) -> None:
        self.side, self.step = side, 2 * pi / side
        self.places = self.step * np.arange(side)
        modes = scipy.fft.fftfreq(side, 1 / side)
        kx, ky = modes[:, None], np.abs(modes[None, : side // 2 + 1])
        self.shells = np.rint(np.hypot(kx, ky)).astype(np.intp).ravel()
        # A real transform leaves out the mirror images of all but its first and last columns.
        self.weights = np.where(ky % (side // 2) == 0, 1, 2) * (self.step / side) ** 2
        self.k = [np.where(np.abs(k) == side // 2, 0, k) for k in (kx, ky)]
        self.squared_hk = self.step**2 * (self.k[0] ** 2 + self.k[1] ** 2)
        self.smoothing = (np.cos(kx * self.step / 2) * np.cos(ky * self.step / 2)) ** 16

    def norm(self, values: Array) -> float:
        return self.step * float(np.linalg.norm(values))

    def power(self, modes: Array) -> Array:
        """Returns each mode's part of the squared norm."""
        power: Array = (modes.real**2 + modes.imag**2) * self.weights
        return power

    def norm_of_modes(self, modes: Array) -> float:
        return float(np.sqrt(self.power(modes).sum()))

    def divergence(self, modes: Array) -> Array:
        divergence: Array = 1j * self.k[0] * modes[0] + 1j * self.k[1] * modes[1]
        return divergence


def motion(square: Square, density: Array, flow: Array) -> Figures:
    """Returns the figures that get no verdict."""
    area = square.step**2
    flux = density * flow
    sums_across = flux[0].sum(axis=0), flux[1].sum(axis=1)
    modes = scipy.fft.rfft2(flow)
    divergence = scipy.fft.irfft2(square.divergence(modes), overwrite_x=True)
    vorticity = square.k[0] * modes[1] - square.k[1] * modes[0]
    energies = square.power(scipy.fft.rfft2(np.sqrt(density) * flow, overwrite_x=True))
    outflows = [square.step * m[0].sum() for m in (flux[0], flux[1].T)]
    return {
        "mass": area * density.sum(),
        "momentum.x": area * sums_across[0].sum(),
        "momentum.y": area * sums_across[1].sum(),
        "angular_momentum.z": area * square.places @ (sums_across[1] - sums_across[0]),
        "kinetic_energy": area * np.vdot(flux, flow) / 2,
        "enstrophy": square.power(vorticity).sum() / 2,
        "divergence_rms": square.norm(divergence) / (2 * pi),
        "divergence_max": max(divergence.max(), -divergence.min()),
        "spectrum": np.bincount(square.shells, (energies[0] + energies[1]).ravel()) / 2,
        "flux.x-": -outflows[0],
        "flux.x+": outflows[0],
        "flux.y-": -outflows[1],
        "flux.y+": outflows[1],
    }


def difference_sizes(values: Array, axis: int, order: int, stride: int = 1) -> Array:
    """Returns the magnitudes of a central difference whose weights have the norm 1."""
    weights = np.zeros(order * stride + 1)
    weights[::stride] = [(-1) ** k * comb(order, k) for k in range(order + 1)]
    sizes: Array = scipy.ndimage.correlate1d(
        values, weights / np.linalg.norm(weights), axis, mode="wrap"
    )
    return np.abs(sizes, out=sizes)


def is_noisy(values: Array) -> bool:
    """Noise is even, and as large in one difference as in another."""
    harmless = 4e-6 * max(values.max(), -values.min())
    for axis in 0, 1:
        sizes = difference_sizes(values, axis, 6)
        mean, rms = sizes.mean(), np.linalg.norm(sizes) / len(values)
        if rms <= harmless or mean <= rms / 4:
            return False
        for order, stride in (6, 2), (10, 1):
            if not 1 / 1.2 < difference_sizes(values, axis, order, stride).mean() / mean < 1.2:
                return False
    return True


def resolved(square: Square, values: Array) -> Array:
    """Returns the values less any noise."""
    if not is_noisy(values):
        return values
    smooth: Array = scipy.fft.irfft2(scipy.fft.rfft2(values) * square.smoothing, overwrite_x=True)
    return smooth


def term_errors(square: Square, flux: Array) -> tuple[float, float]:
    """Returns the errors of a flux's divergence by truncation and by rounding."""
    truncation = 0.0
    for k, power in zip(square.k, square.power(scipy.fft.rfft2(flux)), strict=True):
        power *= k**2
        slope, curvature = np.vdot(power, square.squared_hk), np.vdot(power, square.squared_hk**2)
        truncation += max(slope / np.sqrt(power.sum()), np.sqrt(curvature)) / 3
    return truncation, 2 * PRECISION * sum(square.norm(m) for m in flux) / square.step


def continuity(square: Square, rho: Array, u: Array, dt: float, with_floors: bool) -> Figures:
    """Balances the middle one of three frames. The density is split into a base and a pattern."""
    density = resolved(square, rho[1]) if with_floors else rho[1]
    base = density.min()
    flux = (rho - base)[:, None] * u
    simpson, distance = np.array([1, 4, 1]) / 6, np.array([-1, 2, -1]) / 12

    def divergence(weights: Array, frames: Array) -> Array:
        return square.divergence(scipy.fft.rfft2(np.tensordot(weights, frames, 1)))

    change = (rho[2] - rho[0]) / (2 * dt)
    of_base = base * divergence(simpson, u)
    residual = scipy.fft.rfft2(change) + divergence(simpson, flux) + of_base
    half = square.k[1]
    terms = half.T * scipy.fft.rfft(flux[1, 0], axis=0), half * scipy.fft.rfft(flux[1, 1], axis=1)
    change_size, base_size = square.norm(change), square.norm_of_modes(of_base)
    pattern_size = sum(np.sqrt(2 / square.side) * square.norm(term) for term in terms)
    size = change_size + max(pattern_size, square.norm(flux[1]) / (2 * pi)) + base_size
    figures = {"continuity": square.norm_of_modes(residual), "term_size": size}
    if not with_floors:
        return figures

    middle = u[1, 0], u[1, 1]
    flow = [resolved(square, component) for component in middle]
    was_noisy = any(a is not b for a, b in zip(flow, middle, strict=True))
    smoothing = square.smoothing if was_noisy else 1
    of_times = [square.norm_of_modes(smoothing * divergence(distance, m)) for m in (flux, u)]
    velocity = np.stack(flow)
    truncation, rounding = term_errors(square, velocity)
    modes = scipy.fft.rfft2(density)
    slopes = [np.abs(scipy.fft.irfft2(1j * k * modes, overwrite_x=True)).max() for k in square.k]
    steepness = min(0.5, square.step * np.hypot(*slopes) / (density.max() - base))
    figures["floor.continuity"] = (
        sum(term_errors(square, (density - base) * velocity))
        + change_size * (2 * steepness) ** 4
        + of_times[0]
        + base * rounding
        + PRECISION * square.norm(rho[0]) / dt
        + min(base * (truncation + of_times[1]), 2 * base_size)
    )
    figures["quadrature"] = quadrature_error(square, density)
    return figures


def quadrature_error(square: Square, density: Array) -> float:
    return 0.6 * square.step**2 * sum(float(difference_sizes(density, a, 10).sum()) for a in (0, 1))


def measure_frames(path: Path, dt: float, with_floors: bool, frames: range) -> list[Figures]:
    rows = []
    with h5py.File(path) as file:
        count, side, _ = file["rho"].shape
        square = Square(side)
        # These hold three frames in a row, and each frame is read once.
        rho, u = np.empty((3, side, side)), np.empty((3, 2, side, side))
        middle = None
        for frame in frames:
            wanted = min(max(frame, 1), count - 2)
            if wanted != middle:
                rho[:2], u[:2] = rho[1:], u[1:]
                for k in range(3) if middle is None else [2]:
                    rho[k] = file["rho"][wanted - 1 + k]
                    u[k] = np.moveaxis(file["u"][wanted - 1 + k], -1, 0)
                middle, balance = wanted, continuity(square, rho, u, dt, with_floors)
            density, flow = rho[frame - wanted + 1], u[frame - wanted + 1]
            true_density = file["true_rho"][frame].astype(float)
            true_flow = np.ascontiguousarray(np.moveaxis(file["true_u"][frame], -1, 0), float)
            row = balance | motion(square, density, flow)
            if with_floors and frame != wanted:
                row["quadrature"] = quadrature_error(square, resolved(square, density))
            for key, value in motion(square, true_density, true_flow).items():
                row[f"reference.{key}"] = value
            row["error.density"] = square.norm(density - true_density) / square.norm(true_density)
            row["error.flow"] = square.norm(flow - true_flow) / square.norm(true_flow)
            rows.append(row)
    return rows


def measure(path: Path, dt: float, with_floors: bool, workers: int) -> dict[str, Array]:
    """Returns each figure of each frame, by its key in check_mass's report."""
    with h5py.File(path) as file:
        count = len(file["rho"])
    shares = [range(count * k // workers, count * (k + 1) // workers) for k in range(workers)]
    with ProcessPoolExecutor(workers) as pool:
        parts = pool.map(partial(measure_frames, path, dt, with_floors), shares)
        rows = [row for part in parts for row in part]
    figures = {key: np.array([row[key] for row in rows]) for key in rows[0]}
    mass, truth = figures["mass"], figures["reference.mass"]
    figures["drift"] = np.abs(mass - truth) / truth
    figures["budget"] = np.abs(mass - mass[0]) / truth
    sizes = figures.pop("term_size")
    divisors = np.maximum(sizes, np.sqrt(np.mean(sizes**2)))
    figures["continuity"] /= divisors
    if with_floors:
        floor = figures["floor.continuity"] / divisors
        figures["floor.continuity"] = floor * (1 + 5 * np.maximum(0, floor - 0.1))
        rounding = PRECISION / 2 * (mass + truth)
        of_sums = figures.pop("quadrature")
        of_sums[1:] += of_sums[0]
        of_sums[0] = 0
        figures["floor.drift"] = rounding / truth
        figures["floor.budget"] = (rounding + rounding[0] + of_sums) / truth
    return figures
