"""A sphere whose signed distance cuts 128³ cells, as a whole process, against the base run."""

from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np
from base_run import best_run, time_base_run, write_base_file
from harness import Comparison, print_comparisons
from numpy.typing import NDArray

SIDE = 128
RADIUS = 0.2
NOISE = 0.01
OPTIONS = f"--field u --axes c,x,y,z --spacing 1/{SIDE} --location centres --solid sdf<0"
TIMED = ("setup", "solve", "check")
Array = NDArray[np.float64]


def potential_flow(places: Array, r: Array) -> Array:
    """A uniform stream along x, past the sphere."""
    flow = -1.5 * RADIUS**3 * places[0] * places / r**5
    flow[0] += 1 + RADIUS**3 / (2 * r**3)
    return np.asarray(flow)


def vortex(places: Array, r: Array) -> Array:
    """The curl of ψ along z, where ψ is 0 on the sphere and on the sides along x and y."""
    x, y = np.pi * places[:2]
    fade, wave = 1 - (RADIUS / r) ** 2, np.cos(x) * np.cos(y)
    slopes = 2 * RADIUS**2 * places / r**4 * wave
    along_x = slopes[0] - np.pi * fade * np.sin(x) * np.cos(y)
    along_y = slopes[1] - np.pi * fade * np.cos(x) * np.sin(y)
    return np.array([along_y, -along_x, np.zeros_like(r)]) / np.pi


def verify(result: Array, exact: Array, distance: Array) -> None:
    """Checks the result with NumPy alone. Its float32 values are rounded by about 1e-7."""
    balances = np.sum([np.gradient(result[axis], axis=axis) for axis in range(3)], axis=0)
    inner = (slice(1, -1),) * 3
    assert np.abs(balances[inner][distance[inner] > 3 / SIDE]).max() < 1e-6
    # The sum is the flux out of a cube round the sphere, so it shows a leak in any cut cell.
    assert abs(balances[inner].sum()) < 1e-3
    assert not result[:, distance < 0].any()
    # A third of the noise is a gradient, which must be gone.
    assert np.sqrt(np.mean((result - exact)[:, distance > 0] ** 2)) < 0.9 * NOISE


def comparisons(folder: Path) -> Iterator[Comparison]:
    write_base_file(folder)
    base = time_base_run(folder).wall_seconds
    places = (np.indices((SIDE,) * 3) + 0.5) / SIDE - 0.5
    r = np.linalg.norm(places, axis=0)
    for name, sides, flow in (("open sides", "open", potential_flow), ("walls", "wall", vortex)):
        exact = flow(places, r)
        noisy = exact + NOISE * np.random.default_rng(0).standard_normal(exact.shape)
        with h5py.File(folder / "in.h5", "w") as file:
            file["u"] = np.where(r < RADIUS, 0, noisy).astype(np.float32)
            file["sdf"] = (r - RADIUS).astype(np.float32)
        run = best_run(folder, f"{OPTIONS} --bc {sides}")
        with h5py.File(folder / "out.h5") as file:
            verify(file["u"][()].astype(float), exact, r - RADIUS)
        parts = ", ".join(f"{part} {run.seconds(part):.2g} s" for part in TIMED)
        note = (
            f"{run.wall_seconds / base:.1f} base runs; {run.report['iterations']} iterations; "
            f"{parts}; {run.peak_bytes / 1e9:.1f} GB"
        )
        case = f"Sphere by its distance, {SIDE}³ with {name}, whole process"
        yield Comparison(case, "The base run", run.wall_seconds, base, note)


if __name__ == "__main__":
    print_comparisons(comparisons)
