"""One 721 × 1440 wind field on one core, against ducc0's spherical harmonics."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ducc0
import h5py
import numpy as np
from harness import Comparison, best_of, print_comparisons, project

ROWS, COLUMNS, DEGREE, REPEATS = 721, 1440, 719, 7
OPTIONS = "--field u,v --axes y,x --coords lon,lat --geometry sphere"
TRANSFORM = {"spin": 1, "lmax": DEGREE, "geometry": "CC", "nthreads": 1}


def synthesise(modes: Any) -> Any:
    """The southward and the eastward wind of the divergent and the rotational modes."""
    return ducc0.sht.synthesis_2d(alm=modes, ntheta=ROWS, nphi=COLUMNS, **TRANSFORM)


def by_harmonics(wind: Any) -> Any:
    modes = ducc0.sht.analysis_2d(map=wind, **TRANSFORM)
    modes[0] = 0
    return synthesise(modes)


def comparisons(folder: Path) -> Iterator[Comparison]:
    degrees = np.concatenate([np.arange(m, DEGREE + 1) for m in range(DEGREE + 1)])
    amplitudes = np.random.default_rng(0).standard_normal((2, len(degrees), 2)) @ [1, 1j]
    wind = synthesise(amplitudes / (1.0 + degrees) ** 2.5)
    with h5py.File(folder / "in.h5", "w") as file:
        file["u"], file["v"] = wind[1], -wind[0]
        file["lon"], file["lat"] = np.arange(COLUMNS) / 4, np.linspace(90, -90, ROWS)
    seconds = min(project(folder, OPTIONS, ranks=1).seconds("solve") for _ in range(REPEATS))
    peer_seconds, expected = best_of(REPEATS, lambda: by_harmonics(wind))
    with h5py.File(folder / "out.h5") as file:
        result = np.array([-file["v"][()], file["u"][()]])
    difference = np.linalg.norm(result - expected) / np.linalg.norm(expected)
    if not difference < 1e-2:
        raise RuntimeError(f"the two projections differ by {difference}")
    note = f"one core each; the results differ by {difference:.0e}"
    yield Comparison("721 × 1440 wind on the globe", "ducc0", seconds, peer_seconds, note)


if __name__ == "__main__":
    print_comparisons(comparisons)
