"""A million jittered tetrahedra with no-slip walls, for one frame and for several."""

import itertools
import tempfile
from pathlib import Path

import h5py
import numpy as np
from harness import run

CORES = 2
CELLS_ALONG = 55


def write_duct(path: Path, frames: int) -> int:
    """Cuts each cube of a lattice into six tetrahedra. Returns their number."""
    n = CELLS_ALONG
    random = np.random.default_rng(0)
    lattice = np.indices(3 * [n + 1]).reshape(3, -1).T
    points = (lattice + random.uniform(-0.2, 0.2, lattice.shape) * (lattice % n != 0)) / n
    corners = np.flatnonzero((lattice < n).all(axis=1))
    walks = itertools.permutations([(n + 1) ** 2, n + 1, 1])
    cells = np.concatenate([corners[:, None] + np.cumsum([0, *walk]) for walk in walks])
    velocity = 0.05 * random.standard_normal((frames, *points.shape))
    velocity[..., 0] += np.prod(4 * points[:, 1:] * (1 - points[:, 1:]), axis=1)
    with h5py.File(path, "w") as file:
        file.update({"points": points, "cells": cells, "u": velocity})
    return len(cells)


def main() -> None:
    options = "--field u --axes t,p,c --points points --cells cells --bc noslip,x-=fixed,x+=open"
    print("| Cells | Frames | Whole run | Set-up | Solve | Iterations | Peak memory |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for frames in (1, 4):
            cells = write_duct(folder / "in.h5", frames)
            words = f"{options} --overwrite --ranks-per-frame {CORES}".split()
            result = run(
                "project_divfree",
                [folder / "in.h5", "-o", folder / "out.h5", *words],
                CORES,
                folder,
            )
            seconds = result.report["seconds"]
            print(
                f"| {cells:,} | {frames} | {result.wall_seconds:.1f} s | {seconds['setup']:.1f} s "
                f"| {seconds['solve']:.1f} s | {result.report['iterations']} "
                f"| {result.peak_bytes / 1e9:.2f} GB |"
            )


if __name__ == "__main__":
    main()
