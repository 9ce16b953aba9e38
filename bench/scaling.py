"""How the direct solver's time and memory change with the ranks and with the size of the grid."""

import math
import tempfile
from pathlib import Path

import h5py
import numpy as np
from harness import CORES, print_header, print_row, project

REPEATS = 7
CASES = {
    "periodic, `spectral`": "--bc periodic --endpoint distinct",
    "periodic, `staggered`": "--bc periodic --location faces --faces high",
    "walls, `central2`": "--bc wall --scheme central2 --location centres",
}
# Each grid is compared with one that has about a tenth of its cells, and whose lengths have only
# small prime factors.
GROWTH = {
    (256, 256, 256): (120, 120, 120),
    (251, 251, 251): (120, 120, 108),
    (4096, 4096): (1280, 1280),
    (65536, 16): (6400, 16),
}


def write(folder: Path, shape: tuple[int, ...], frames: int = 1) -> str:
    """Writes a random field to the folder's in.h5, and returns the options that read it."""
    random = np.random.default_rng(0)
    folder.mkdir(exist_ok=True)
    with h5py.File(folder / "in.h5", "w") as file:
        dataset = file.create_dataset("u", (frames, len(shape), *shape), "f8")
        for index in np.ndindex(dataset.shape[:2]):
            dataset[index] = random.random(shape)
    return f"--field u --axes t,c,{','.join('xyz'[: len(shape)])} --spacing 1"


def best_seconds(*jobs: tuple[Path, str, int]) -> list[dict[str, float]]:
    """Returns the best times of each job, which is a folder, options and a rank count. The jobs
    take turns, so that a change in the machine's load affects them all alike."""
    turns = [
        [
            project(folder, f"{words} --ranks-per-frame {n}", n, writes=False)
            for folder, words, n in jobs
        ]
        for _ in range(REPEATS)
    ]
    return [
        {part: min(one.seconds(part) for one in runs) for part in ("setup", "solve")}
        for runs in zip(*turns, strict=True)
    ]


def print_speed_up(folder: Path) -> None:
    print_header("256³", "One rank", "Two ranks", "Speed-up", "Set-up, in solves")
    reading = write(folder, (256, 256, 256))
    for case, options in CASES.items():
        one, two = best_seconds(*((folder, f"{reading} {options}", n) for n in (1, CORES)))
        ratios = one["solve"] / two["solve"], two["setup"] / two["solve"]
        times = (f"{part['solve']:.3f} s" for part in (one, two))
        print_row(case, *times, *(f"{ratio:.2f}" for ratio in ratios))


def print_growth(folder: Path) -> None:
    print_header("Grid", "Against", *CASES)
    for shapes in GROWTH.items():
        inputs, cells, costs = [], [], []
        for name, shape in zip(("large", "small"), shapes, strict=True):
            frames = max(1, 4_000_000 // math.prod(shape))
            inputs.append((folder / name, write(folder / name, shape, frames)))
            cells.append(frames * math.prod(shape))
        for options in CASES.values():
            times = best_seconds(*((at, f"{reading} {options}", CORES) for at, reading in inputs))
            large, small = (1e9 * part["solve"] / n for part, n in zip(times, cells, strict=True))
            costs.append(f"{large:.1f} ns, {large / small:.2f} times")
        print_row(*(" x ".join(map(str, shape)) for shape in shapes), *costs)


def print_memory(folder: Path) -> None:
    print_header("512³, periodic", "Largest rank", "All ranks, for each cell", "Solve")
    reading = write(folder, (512, 512, 512))
    for ranks in (2, 8, 16):
        one = project(folder, f"{reading} --bc periodic --endpoint distinct", ranks)
        memory = f"{max(one.rank_bytes) / 1e9:.2f} GB", f"{one.peak_bytes / 512**3:.0f} bytes"
        print_row(f"{ranks} ranks", *memory, f"{one.seconds('solve'):.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        for table in (print_speed_up, print_growth, print_memory):
            table(Path(name))
            print()
