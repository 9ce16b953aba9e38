"""The command line that the examples share, and where a seed's results go."""

import argparse
import json
import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Figures = dict[str, Any]

ROOT = Path(__file__).resolve().parents[3]
RESULTS = ROOT / "build/examples"


@dataclass
class Run:
    """One seed of one example."""

    seed: int
    effort: float
    folder: Path
    variants: dict[str, Figures] = field(default_factory=dict)
    arrays: dict[str, Any] = field(default_factory=dict)  # The pictures are drawn from these.

    def scaled(self, count: int, least: int = 1) -> int:
        return max(least, round(self.effort * count))

    def reseed(self) -> None:
        """Lets variants start from the same weights and draw the same batches."""
        torch.manual_seed(self.seed)

    def record(self, variant: str, figures: Figures) -> None:
        self.variants[variant] = figures
        words = [f"{k} {v:.3g}" if isinstance(v, float) else f"{k} {v}" for k, v in figures.items()]
        print(f"seed {self.seed}, {variant}: {', '.join(words)}", flush=True)


def write_datasets(path: Path, **datasets: ArrayLike) -> Path:
    with h5py.File(path, "w") as file:
        for name, values in datasets.items():
            file[name] = values
    return path


def main(name: str, example: Callable[[Run], None], words: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=example.__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--effort", type=float, default=1.0, help="multiplies the training steps")
    parser.add_argument("--output", type=Path, default=RESULTS, help="gets NAME/SEED/")
    parser.add_argument("--samples", type=Path, help="gets the first seed's HDF5 files too")
    arguments = parser.parse_args(words)
    if not arguments.effort > 0:
        parser.error("--effort must be positive")
    torch.set_num_threads(1)  # Sums, and so results, depend on the number of threads.
    for seed in arguments.seeds:
        run = Run(seed, arguments.effort, arguments.output / name / str(seed))
        run.folder.mkdir(parents=True, exist_ok=True)
        run.reseed()
        start = time.process_time()
        example(run)
        seconds = time.process_time() - start
        summary = {"effort": run.effort, "cpu_seconds": seconds, "variants": run.variants}
        (run.folder / "figures.json").write_text(json.dumps(summary, indent=1))
        np.savez_compressed(run.folder / "arrays.npz", **run.arrays)
        print(f"seed {seed}: {seconds:.0f} s of CPU, results in {run.folder}")
        if arguments.samples and seed == arguments.seeds[0]:
            arguments.samples.mkdir(parents=True, exist_ok=True)
            for sample in run.folder.glob("*.h5"):
                shutil.copy(sample, arguments.samples)
