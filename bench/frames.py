"""Many small frames, file to file, against h5py with scipy.fft; and one frame, start included."""

import argparse
import tempfile
from pathlib import Path

import h5py
import numpy as np
import scipy.fft
from harness import best_of, run

CORES = 2
BATCH = 50
OPTIONS = "--field u --axes n,c,x,y --spacing 1 --bc periodic --endpoint distinct --overwrite"


def write(path: Path, frames: int, side: int) -> None:
    random = np.random.default_rng(0)
    with h5py.File(path, "w") as file:
        dataset = file.create_dataset("u", (frames, 2, side, side), "f8")
        for first in range(0, frames, BATCH):
            count = min(BATCH, frames - first)
            dataset[first : first + count] = random.standard_normal((count, 2, side, side))


def scipy_run(source: Path, result: Path) -> float:
    """Projects every frame, and returns the largest divergence of what it wrote."""
    largest = 0.0
    with h5py.File(source) as given, h5py.File(result, "w") as written:
        frames, _, side, _ = given["u"].shape
        target = written.create_dataset("u", given["u"].shape, "f8")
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=10_000)
    frames = parser.parse_args().frames
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source, ours, theirs = (folder / f"{part}.h5" for part in ("in", "ours", "theirs"))
        arguments: list[str | Path] = [source, "-o", ours, *OPTIONS.split()]
        write(source, 1, 64)
        lone = best_of(10, lambda: run("project_divfree", arguments, 1, folder))[0]
        print(f"One frame of 64^2, whole process: {lone:.2f} s")

        write(source, frames, 128)
        peer, divergence = best_of(2, lambda: scipy_run(source, theirs))
        assert divergence < 1e-12
        own, report = best_of(2, lambda: run("project_divfree", arguments, CORES, folder).report)
        with h5py.File(ours) as one, h5py.File(theirs) as other:
            np.testing.assert_allclose(one["u"][::97], other["u"][::97], rtol=0, atol=1e-10)
        print(f"{frames} frames of 128^2: {own:.1f} s; SciPy {peer:.1f} s; ratio {peer / own:.2f}")
        print(", ".join(f"{part} {value:.1f} s" for part, value in report["seconds"].items()))


if __name__ == "__main__":
    main()
