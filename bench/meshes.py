"""A duct of jittered tetrahedra, against SciPy's CG with PyAMG on the same matrix."""

import itertools
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pyamg
import scipy.sparse
import scipy.sparse.linalg
from harness import CORES, Comparison, best_of, print_comparisons, project
from numpy.typing import NDArray

CELLS_ALONG = 58
OPTIONS = "--field u --axes n,p,c --points points --cells cells"
SIDES = {"noslip,x=open": "open ends", "noslip,x-=fixed,x+=open": "a fixed inlet"}
# These are the fastest settings that were found: PyAMG's default, and half its smoothing.
PEER_SETTINGS: list[dict[str, Any]] = [
    {},
    {
        "improve_candidates": None,
        "presmoother": ("gauss_seidel", {"sweep": "forward"}),
        "postsmoother": ("gauss_seidel", {"sweep": "backward"}),
    },
]
Array = NDArray[np.float64]


def write_duct(path: Path, n: int = CELLS_ALONG) -> int:
    """Cuts each cube of a lattice into six tetrahedra. Returns the number of nodes."""
    random = np.random.default_rng(0)
    lattice = np.indices(3 * [n + 1]).reshape(3, -1).T
    points = (lattice + random.uniform(-0.2, 0.2, lattice.shape) * (lattice % n != 0)) / n
    corners = np.flatnonzero((lattice < n).all(axis=1))
    walks = itertools.permutations([(n + 1) ** 2, n + 1, 1])
    cells = np.concatenate([corners[:, None] + np.cumsum([0, *walk]) for walk in walks])
    velocity = 0.05 * random.standard_normal((2, *points.shape))
    velocity[..., 0] += np.prod(4 * points[:, 1:] * (1 - points[:, 1:]), axis=1)
    with h5py.File(path, "w") as file:
        file.update({"points": points, "cells": cells, "u": velocity})
    return len(points)


def read_matrix(path: Path) -> Any:
    """Reads the first matrix in one of PETSc's binary files."""
    with path.open("rb") as file:
        _, rows, columns, count = np.fromfile(file, ">i4", 4)
        starts = np.cumsum([0, *np.fromfile(file, ">i4", rows)], dtype="i4")
        indices = np.fromfile(file, ">i4", count).astype("i4")
        values = np.fromfile(file, ">f8", count).astype("f8")
    return scipy.sparse.csr_array((values, indices, starts), (rows, columns))


def read_last_vector(path: Path, size: int) -> Array:
    return np.fromfile(path, ">f8")[-size:].astype("f8")


def read_result(folder: Path) -> Array:
    with h5py.File(folder / "out.h5") as file:
        return np.asarray(file["u"])


def peer_solution(matrix: Any, b: Array, tolerance: float, settings: dict[str, Any]) -> Array:
    cycle = pyamg.smoothed_aggregation_solver(matrix, **settings).aspreconditioner()
    return np.asarray(scipy.sparse.linalg.cg(matrix, b, rtol=tolerance, M=cycle)[0])


def comparisons(folder: Path) -> Iterator[Comparison]:
    """divfree's time includes checking the mesh and assembly. The peer is handed the matrix."""
    nodes = write_duct(folder / "in.h5")
    for sides, name in SIDES.items():
        options = f"{OPTIONS} --bc {sides} --samples :1"
        parts = "read", "setup", "solve"
        own = min((project(folder, options) for _ in range(3)), key=lambda r: r.seconds(*parts))
        timed_result = read_result(folder)
        # Naming the preconditioner makes the program assemble its matrix.
        views = (f"-ksp_view_{x} binary:{folder / x}" for x in ("mat", "rhs", "solution"))
        assembled = project(folder, f"{options} -- -pc_type jacobi {' '.join(views)}")
        # The last solve is then the whole projection, and not a second pass for what was left.
        assert assembled.report["passes"] == 1
        np.testing.assert_allclose(timed_result, read_result(folder), rtol=0, atol=1e-7)
        matrix = read_matrix(folder / "mat")
        b, x = (read_last_vector(folder / v, matrix.shape[0]) for v in ("rhs", "solution"))
        reached = float(np.linalg.norm(matrix @ x - b) / np.linalg.norm(b))
        times = []
        for settings in PEER_SETTINGS:
            seconds, theirs = best_of(1, partial(peer_solution, matrix, b, reached, settings))
            np.testing.assert_allclose(theirs, x, rtol=0, atol=1e-5 * np.abs(x).max())
            times.append(seconds)
        note = ", ".join(f"{part} {own.seconds(part):.1f} s" for part in parts)
        note += f"; {own.report['iterations']} iterations; {own.peak_bytes / 1e9:.1f} GB"
        case = f"Tetrahedra on {nodes:,} nodes with {name}, with set-up"
        yield Comparison(case, "SciPy's CG, PyAMG", own.seconds(*parts), min(times), note)
        # By default each rank would take one of the two frames, and neither would reuse its set-up.
        both = project(folder, f"{OPTIONS} --bc {sides} --ranks-per-frame {CORES}")
        note = ", ".join(f"{part} {both.seconds(part):.1f} s" for part in parts)
        yield Comparison("The same, two frames in turn", "", both.seconds(*parts), None, note)


if __name__ == "__main__":
    print_comparisons(comparisons)
