"""check_mass on a large file, against reading it with h5py."""

import argparse
import os
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

import h5py
import numpy as np
from harness import best_of, print_header, print_row, run

SIDE = 512
REPEATS = 5


def write(path: Path, frames: int, dtype: str) -> None:
    density = 1 + np.random.default_rng(0).random((SIDE, SIDE))
    with h5py.File(path, "w") as file:
        dataset = file.create_dataset("rho", (frames, SIDE, SIDE), dtype)
        for frame in range(frames):
            dataset[frame] = np.roll(density, frame, axis=0)


def read(path: Path) -> None:
    with h5py.File(path) as file:
        file["rho"][()]


def seconds(work: Callable[[], object], path: Path, cached: bool) -> float:
    times = []
    for _ in range(REPEATS):
        if not cached:
            with path.open("rb") as file:
                os.fsync(file)
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        times.append(best_of(1, work)[0])
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=2)
    size = parser.parse_args().gigabytes * 1e9
    times = "`check_mass`", "h5py", "Ratio", "Ratio without the start"
    print_header("Type", "Frames", "Ranks", "From", *times, "Peak memory")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        path = folder / "density.h5"
        arguments: list[str | Path] = [path, "--density", "rho", "--axes", "t,x,y"]
        arguments += ["--spacing", "1", "--overwrite"]
        for dtype, share in ("float64", 1), ("float32", 1), ("float64", 0.1):
            frames = round(share * size / (SIDE**2 * np.dtype(dtype).itemsize))
            write(path, frames, dtype)
            for ranks, cached in product((1, 2), (False, True)):
                check = partial(run, "check_mass", arguments, ranks, folder)
                ours, theirs = (seconds(job, path, cached) for job in (check, partial(read, path)))
                # h5py's time includes no start of a process, so a dry run measures that start.
                start = best_of(
                    REPEATS, partial(run, "check_mass", [*arguments, "--dry-run"], ranks, folder)
                )[0]
                print_row(
                    *(dtype, frames, ranks, "cache" if cached else "disk"),
                    *(f"{time:.2f} s" for time in (ours, theirs)),
                    *(f"{time / theirs:.2f}" for time in (ours, ours - start)),
                    f"{check().peak_bytes / 1e6:.0f} MB",
                )


if __name__ == "__main__":
    main()
