"""Many small frames, file to file, against h5py with scipy.fft; and one frame, start included."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import scipy.fft
from harness import CORES, Comparison, best_of, print_comparisons, project

FRAMES = 10_000
GZIP_FRAMES = 1_000
BATCH = 50
OPTIONS = "--field u --axes n,c,x,y --spacing 1 --bc periodic --endpoint distinct"


def write(path: Path, frames: int, side: int, compression: str | None = None) -> None:
    random = np.random.default_rng(0)
    with h5py.File(path, "w") as file:
        frame = (2, side, side)
        chunks = (1, *frame) if compression else None
        dataset = file.create_dataset(
            "u", (frames, *frame), "f8", chunks=chunks, compression=compression
        )
        for first in range(0, frames, BATCH):
            count = min(BATCH, frames - first)
            dataset[first : first + count] = random.standard_normal((count, 2, side, side))


def scipy_run(source: Path, result: Path) -> float:
    """Projects every frame, and returns the largest divergence of what it wrote."""
    largest = 0.0
    with h5py.File(source) as given, h5py.File(result, "w") as written:
        frames, _, side, _ = given["u"].shape
        target = written.create_dataset_like("u", given["u"])
        line = np.where(2 * np.arange(side) == side, 0, scipy.fft.fftfreq(side))
        k = np.array(np.meshgrid(line, line[: side // 2 + 1], indexing="ij"))
        unit = k / np.maximum(np.hypot(*k), 1e-300)
        for first in range(0, frames, BATCH):
            modes = scipy.fft.rfft2(given["u"][first : first + BATCH], workers=CORES)
            modes -= unit * (unit[0] * modes[:, 0] + unit[1] * modes[:, 1])[:, None]
            field = scipy.fft.irfft2(modes, (side, side), workers=CORES, overwrite_x=True)
            target[first : first + BATCH] = field
            modes = scipy.fft.rfft2(field, workers=CORES)
            divergence = scipy.fft.irfft2(
                1j * (k[0] * modes[:, 0] + k[1] * modes[:, 1]), workers=CORES
            )
            largest = max(largest, np.abs(divergence).max())
    return largest


def file_to_file(folder: Path, frames: int, compression: str | None) -> Comparison:
    source, theirs = folder / "in.h5", folder / "theirs.h5"
    write(source, frames, 128, compression)
    peer_seconds, runs = [], []
    # Neither side pays for deleting an earlier result, or for the other's unwritten pages.
    for _ in range(3):
        theirs.unlink(missing_ok=True)
        os.sync()
        seconds, divergence = best_of(1, lambda: scipy_run(source, theirs))
        assert divergence < 1e-12
        peer_seconds.append(seconds)
        os.sync()
        runs.append(project(folder, OPTIONS))
    with h5py.File(folder / "out.h5") as one, h5py.File(theirs) as other:
        np.testing.assert_allclose(one["u"][::97], other["u"][::97], rtol=0, atol=1e-10)
        assert one["u"].compression == other["u"].compression == compression
    best = min(runs, key=lambda one: one.wall_seconds)
    parts = ", ".join(f"{p} {best.seconds(p):.1f} s" for p in ("read", "solve", "check", "write"))
    case = f"{frames:,} {compression + ' ' if compression else ''}frames of 128², file to file"
    return Comparison(case, "h5py, `scipy.fft`", best.wall_seconds, min(peer_seconds), parts)


def comparisons(folder: Path) -> Iterator[Comparison]:
    write(folder / "in.h5", 1, 64)
    lone = min(project(folder, OPTIONS, ranks=1).wall_seconds for _ in range(10))
    plain = file_to_file(folder, FRAMES, None)
    yield replace(plain, note=f"{plain.note}. One 64² frame, whole process: {lone:.2f} s")
    yield file_to_file(folder, GZIP_FRAMES, "gzip")


if __name__ == "__main__":
    print_comparisons(comparisons)
