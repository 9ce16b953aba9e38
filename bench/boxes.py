"""The direct solver at 256³ in memory, against scipy.fft and JAX-CFD, and with open sides."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import jax
import numpy as np
import scipy.fft
from base_run import GRID, PERIODIC, write_base_file
from harness import CORES, Comparison, best_of, print_comparisons, project
from jax_cfd.base import boundaries, grids, pressure
from numpy.typing import NDArray

SIDE = 256
REPEATS = 7
Array = NDArray[np.float64]


def scipy_projection(field: Array) -> list[Array]:
    """Projects with real transforms and updates in place, the fastest form that was found."""
    n = field.shape[1]
    line = np.where(2 * np.arange(n) == n, 0, scipy.fft.fftfreq(n))
    k = [line[:, None, None], line[None, :, None], line[None, None, : n // 2 + 1]]
    squared = k[0] ** 2 + k[1] ** 2 + k[2] ** 2
    squared[squared == 0] = 1
    modes = [scipy.fft.rfftn(component, workers=CORES) for component in field]
    potential = k[0] * modes[0]
    scratch = np.empty_like(potential)
    for a in (1, 2):
        potential += np.multiply(k[a], modes[a], out=scratch)
    potential /= squared
    for a in range(3):
        modes[a] -= np.multiply(k[a], potential, out=scratch)
    return [scipy.fft.irfftn(m, (n, n, n), workers=CORES, overwrite_x=True) for m in modes]


def time_jax_projection(field: Array) -> tuple[float, list[Array]]:
    """Times the compiled projection with its input on the device. Cells hold their high faces."""
    jax.config.update("jax_enable_x64", True)
    grid = grids.Grid(field.shape[1:], step=1.0)
    sides = boundaries.periodic_boundary_conditions(3)
    velocity = tuple(
        grids.GridVariable(grids.GridArray(jax.numpy.asarray(component), offset, grid), sides)
        for component, offset in zip(field, grid.cell_faces, strict=True)
    )
    compiled = jax.jit(pressure.projection)
    seconds, result = best_of(REPEATS + 1, lambda: jax.block_until_ready(compiled(velocity)))
    return seconds, [np.asarray(component.data) for component in result]


def time_copy(field: Array) -> float:
    """Times one copy of the field, shared among the cores, into memory that is already mapped."""
    shares = np.array_split(field.ravel(), CORES)
    targets = [share.copy() for share in shares]
    with ThreadPoolExecutor(CORES) as pool:
        return best_of(REPEATS, lambda: list(pool.map(np.copyto, targets, shares)))[0]


def walled_divergence(field: Array, on_nodes: bool) -> float:
    """Returns the largest central divergence, with each normal component odd about its wall."""
    total = np.zeros(field.shape[1:])
    for axis, component in enumerate(field):
        line = np.moveaxis(component, axis, 0)
        inner = int(on_nodes)
        padded = np.concatenate([-line[inner][None], line, -line[-1 - inner][None]])
        total += np.moveaxis(padded[2:] - padded[:-2], 0, axis) / 2
    return float(np.abs(total).max())


def open_divergence(field: Array) -> float:
    """Returns the largest central divergence, with each line continued by a cubic at both ends."""
    total = np.zeros(field.shape[1:])
    for axis, component in enumerate(field):
        line = np.moveaxis(component, axis, 0)
        low, high = (4 * u[0] - 6 * u[1] + 4 * u[2] - u[3] for u in (line, line[::-1]))
        padded = np.concatenate([low[None], line, high[None]])
        total += np.moveaxis(padded[2:] - padded[:-2], 0, axis) / 2
    return float(np.abs(total).max())


def against_base_run(folder: Path) -> Iterator[Comparison]:
    """Times the base run's file with open sides. The two kinds of run take turns."""
    write_base_file(folder)
    turns = [[project(folder, words) for words in (PERIODIC, GRID)] for _ in range(REPEATS)]
    with h5py.File(folder / "in.h5") as given, h5py.File(folder / "out.h5") as written:
        field, result = (file["u"].astype(np.float64)[()] for file in (given, written))
    # Only the rounding to float32 is left of the divergence, and only the noise has changed.
    assert open_divergence(result) < 1e-5 < 1e-2 < open_divergence(field)
    assert np.std(result - field) < 0.01

    case = f"{SIDE}³ float32 file with open sides"
    base, own = (min(one.seconds("solve") for one in runs) for runs in zip(*turns, strict=True))
    yield Comparison(f"{case}, solve", "the base run's", own, base, f"{own / base:.2f} times")
    base, own = (min(one.wall_seconds for one in runs) for runs in zip(*turns, strict=True))
    yield Comparison(f"{case}, process", "the base run", own, base, f"{own / base:.2f} base runs")


def against_peers(folder: Path) -> Iterator[Comparison]:
    field = np.random.default_rng(0).standard_normal((3, SIDE, SIDE, SIDE))
    with h5py.File(folder / "in.h5", "w") as file:
        file["u"] = field
    copy = time_copy(field)

    def compare(case: str, options: str, peer: str, seconds: float) -> tuple[Comparison, Array]:
        words = f"--field u --axes c,x,y,z --spacing 1 {options}"
        runs = [project(folder, words, writes=k == REPEATS - 1) for k in range(REPEATS)]
        own = min(one.seconds("solve") for one in runs)
        note = f"{own / copy:.1f} copies; the peer {seconds / copy:.0f}"
        with h5py.File(folder / "out.h5") as file:
            return Comparison(f"{SIDE}³ {case}", peer, own, seconds, note), file["u"][()]

    scipy_seconds, expected = best_of(REPEATS, lambda: scipy_projection(field))
    periodic = "--bc periodic --endpoint distinct"
    row, result = compare("periodic, `spectral`", periodic, "`scipy.fft`", scipy_seconds)
    np.testing.assert_allclose(result, expected, rtol=0, atol=1e-10)
    yield row

    jax_seconds, expected = time_jax_projection(field)
    faces = "--bc periodic --location faces --faces high"
    row, result = compare("periodic, `staggered`", faces, "JAX-CFD", jax_seconds)
    np.testing.assert_allclose(result, expected, rtol=0, atol=1e-10)
    yield row

    for location in ("centres", "nodes"):
        walls = f"--bc wall --scheme central2 --location {location}"
        case = f"with walls, `central2` on {location}"
        row, result = compare(case, walls, "`scipy.fft`, periodic", scipy_seconds)
        assert walled_divergence(result, location == "nodes") < 1e-10
        yield row


def comparisons(folder: Path) -> Iterator[Comparison]:
    yield from against_peers(folder)
    yield from against_base_run(folder)


if __name__ == "__main__":
    print_comparisons(comparisons)
