"""check_mass with all its figures on a predicted rollout, against h5py and NumPy."""

from collections.abc import Iterator
from functools import partial, reduce
from operator import getitem
from pathlib import Path
from typing import Any

import h5py
import mass_figures_peer
import numpy as np
from harness import CORES, Comparison, best_of, print_comparisons, run
from mass_figures_peer import Array

SIDE = 256
FRAMES = 400
STEP = 0.02
REPEATS = 2


def waves(side: int, time: float, speed: float) -> tuple[Array, Array]:
    """Returns the density and the velocity of two sound waves among eddies, which conserve mass."""
    line = np.linspace(0, 2 * np.pi, side, endpoint=False)
    x, y = np.meshgrid(line, line, indexing="ij", sparse=True)
    first = 0.2 * np.sin(x + 2 * y - speed * time)
    second = 0.1 * np.cos(3 * x - y + 0.7 * speed * time)
    flux = [
        speed * (0.2 * first - 0.21 * second) + 2 * np.cos(x) * np.sin(2 * y + time) + 0.3,
        speed * (0.4 * first + 0.07 * second) - np.sin(x) * np.cos(2 * y + time) + 0.1,
    ]
    density = 1 + first + second
    return density, np.stack(flux, axis=-1) / density[..., None]


def write_rollout(path: Path, side: int, frames: int, noise: float) -> None:
    """Writes a truth, and a prediction whose waves are 2% too fast."""
    random = np.random.default_rng(0)
    with h5py.File(path, "w") as file:
        for prefix, speed, level in ("", 1.02, noise), ("true_", 1, 0):
            density = file.create_dataset(f"{prefix}rho", (frames, side, side), np.float32)
            flow = file.create_dataset(f"{prefix}u", (frames, side, side, 2), np.float32)
            for k in range(frames):
                density[k], flow[k] = (
                    values + level * random.standard_normal(values.shape) if level else values
                    for values in waves(side, k * STEP, speed)
                )


def check_figures(reported: dict[str, Any], expected: dict[str, Array], has_floors: bool) -> None:
    for key, values in expected.items():
        found = reduce(getitem, key.split("."), reported)
        # Without the floors, the peer takes the density's base from the values with their noise.
        tolerance = 1e-2 if key == "continuity" and not has_floors else 1e-6
        # A budget at the level of rounding has several readings, and the report gives the least.
        least = 1e-9 if key == "budget" else 1e-12
        np.testing.assert_allclose(np.array(found), values, tolerance, least, err_msg=key)


def compare(folder: Path, side: int, frames: int, noise: float) -> Iterator[Comparison]:
    path = folder / "rollout.h5"
    write_rollout(path, side, frames, noise)
    options = (
        f"--density rho --velocity u --reference true_rho --reference-flow true_u --axes t,x,y "
        f"--spacing {2 * np.pi / side!r} --dt {STEP} --bc periodic --endpoint distinct --overwrite"
    )
    check = partial(run, "check_mass", [path, *options.split()], CORES, folder, exit_codes=(0, 1))
    own, result = best_of(REPEATS, check)
    case = f"`check_mass` on {frames} {'noisy' if noise else 'smooth'} frames of {side}²"
    for has_floors in True, False:
        measure = partial(mass_figures_peer.measure, path, STEP, has_floors, CORES)
        seconds, expected = best_of(REPEATS, measure)
        check_figures(result.report["frames"], expected, has_floors)
        yield Comparison(case, "h5py, NumPy" + ("" if has_floors else ", no floors"), own, seconds)


def comparisons(folder: Path) -> Iterator[Comparison]:
    for noise in 1e-3, 0:
        yield from compare(folder, SIDE, FRAMES, noise)


if __name__ == "__main__":
    print_comparisons(comparisons)
