"""The base run, which is the unit in which other whole runs are measured.

It is the whole process of project_divfree on a periodic 256³ float32 file, with a result written.
"""

from pathlib import Path

import h5py
import numpy as np
from harness import Run, project

SIDE = 256
REPEATS = 3
GRID = f"--field u --axes c,x,y,z --spacing {2 * np.pi / SIDE!r}"
PERIODIC = f"{GRID} --bc periodic --endpoint distinct"


def write_base_file(folder: Path) -> None:
    """Writes in.h5 as a network might predict it: an ABC flow with smaller eddies, and 1% noise."""
    line = np.linspace(0, 2 * np.pi, SIDE, endpoint=False, dtype=np.float32)
    coordinates = np.meshgrid(line, line, line, indexing="ij", sparse=True)
    random = np.random.default_rng(0)
    with h5py.File(folder / "in.h5", "w") as file:
        field = file.create_dataset("u", (3, SIDE, SIDE, SIDE), np.float32)
        for axis in range(3):
            # A component that does not vary along its own axis adds no divergence.
            first, second = coordinates[(axis + 1) % 3], coordinates[(axis + 2) % 3]
            flow = np.sin(second) + np.cos(first) + 0.2 * np.sin(5 * first) * np.cos(3 * second)
            field[axis] = flow + 0.01 * random.standard_normal((SIDE,) * 3, dtype=np.float32)


def best_run(folder: Path, options: str, repeats: int = REPEATS) -> Run:
    """Projects the folder's in.h5 into out.h5 several times, and returns the fastest run."""
    runs = [project(folder, options) for _ in range(repeats)]
    return min(runs, key=lambda run: run.wall_seconds)


def time_base_run(folder: Path, repeats: int = REPEATS) -> Run:
    """Returns the fastest base run on the file that `write_base_file` left in the folder."""
    return best_run(folder, PERIODIC, repeats)
