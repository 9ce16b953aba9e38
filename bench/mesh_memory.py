"""The peak memory of the largest rank on five million tetrahedra, and on a million points."""

import tempfile
from pathlib import Path

import h5py
import numpy as np
from harness import print_header, print_row, project

import meshes

CELLS_ALONG = 94
POINTS = 10**6


def print_peak(case: str, folder: Path, options: str, ranks: int) -> None:
    print_row(case, ranks, f"{max(project(folder, options, ranks).rank_bytes) / 1e9:.2f} GB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print_header("Case", "Ranks", "Largest rank")
        meshes.write_duct(folder / "in.h5", CELLS_ALONG)
        for ranks in 1, 8:
            options = f"{meshes.OPTIONS} --bc noslip,x=open --samples :1"
            print_peak(f"{6 * CELLS_ALONG**3:,} tetrahedra", folder, options, ranks)
        points = np.random.default_rng(0).random((POINTS, 2))
        with h5py.File(folder / "in.h5", "w") as file:
            file.update({"points": points, "u": np.sin(3 * points[:, ::-1]) + 0.01 * points})
        print_peak(f"{POINTS:,} points in 2-D", folder, "--field u --axes p,c --points points", 1)
