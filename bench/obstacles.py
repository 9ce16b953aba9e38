"""A closed staggered box with a sphere in it, against PhiFlow's make_incompressible."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from harness import Comparison, Run, best_of, print_comparisons, project
from numpy.typing import NDArray
from phi import flow

REPEATS = 3
RADIUS = 0.2
TOLERANCE = 1e-10
TIMED = ("setup", "solve", "check")
Array = NDArray[np.float64]


def sphere(n: int, dimension: int, radius: float = RADIUS) -> NDArray[np.bool_]:
    centres = np.meshgrid(*dimension * [(np.arange(n) + 0.5) / n], indexing="ij")
    return np.asarray(sum((x - 0.5) ** 2 for x in centres) < radius**2)


def noisy_faces(n: int, dimension: int) -> list[Array]:
    """Returns noise that is zero on the walls and near the sphere, where PhiFlow would alter it."""
    random = np.random.default_rng(0)
    near = sphere(n, dimension, RADIUS + 2 / n)
    faces = []
    for axis in range(dimension):
        padding = [(int(a == axis),) * 2 for a in range(dimension)]
        blocked = np.pad(near, padding, constant_values=True)
        blocked = np.delete(blocked, 0, axis) | np.delete(blocked, -1, axis)
        faces.append(np.where(blocked, 0, random.standard_normal(blocked.shape)))
    return faces


def run_divfree(
    faces: list[Array], solid: NDArray[np.bool_], folder: Path
) -> tuple[Run, list[Array]]:
    names = "uvw"[: solid.ndim]
    with h5py.File(folder / "in.h5", "w") as file:
        file.update({"solid": solid, **dict(zip(names, faces, strict=True))})
    options = f"--field {','.join(names)} --axes {'xyz'[: solid.ndim]} --spacing 1 --solid solid"
    result = project(folder, f"{options} --bc wall --norm volume --solver-tol {TOLERANCE}")
    with h5py.File(folder / "out.h5") as file:
        return result, [file[name][()] for name in names]


def run_phiflow(faces: list[Array], method: str, tolerance: float) -> list[Array]:
    letters = "xyz"[: len(faces)]
    n = faces[0].shape[-1]
    inner: list[Any] = [
        flow.tensor(np.delete(values, [0, n], axis), flow.spatial(*letters))
        for axis, values in enumerate(faces)
    ]
    sizes = dict.fromkeys(letters, n)
    velocity = flow.StaggeredGrid(
        flow.stack(inner, flow.dual(vector=tuple(letters))), 0, flow.Box(**sizes), **sizes
    )
    ball = flow.Sphere(**dict.fromkeys(letters, n / 2), radius=RADIUS * n)
    solve = flow.Solve(method, rel_tol=0, abs_tol=tolerance, max_iterations=100_000)
    result, _ = flow.fluid.make_incompressible(velocity, [ball], solve)
    return [result.values[{"~vector": letter}].numpy(tuple(letters)) for letter in letters]


def comparisons(folder: Path) -> Iterator[Comparison]:
    flow.math.set_global_precision(64)
    for n, dimension in ((256, 2), (64, 3)):
        solid = sphere(n, dimension)
        faces = noisy_faces(n, dimension)
        runs = [run_divfree(faces, solid, folder) for _ in range(REPEATS)]
        seconds = min(result.seconds(*TIMED) for result, _ in runs)
        result, fields = runs[0]
        # PhiFlow bounds the 2-norm of the divergence, and divfree its largest value. This bound
        # makes the two about equally strict.
        bound = TOLERANCE * sum(np.abs(values).max() for values in faces) * np.sqrt(solid.size) / 4
        times = {}
        for method in ("CG", "scipy-CG", "scipy-direct")[: 3 if dimension == 2 else 2]:
            times[method], theirs = best_of(REPEATS, partial(run_phiflow, faces, method, bound))
            for axis, (own, other) in enumerate(zip(fields, theirs, strict=True)):
                np.testing.assert_allclose(np.delete(own, [0, n], axis), other, rtol=0, atol=1e-5)
        method = min(times, key=lambda key: times[key])
        case = f"Sphere in a box, {n}{'²³'[dimension - 2]}, with set-up"
        note = f"{result.report['iterations']} iterations"
        yield Comparison(case, f"PhiFlow, {method}", seconds, times[method], note)
    large, _ = run_divfree(noisy_faces(160, 3), sphere(160, 3), folder)
    note = f"{large.report['iterations']} iterations; {large.peak_bytes / 1e9:.1f} GB"
    yield Comparison("Sphere in a box, 160³, with set-up", "", large.seconds(*TIMED), None, note)


if __name__ == "__main__":
    print_comparisons(comparisons)
