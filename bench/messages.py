"""Counts the messages of one projection, with Open MPI's monitor, beside the model's count."""

import os
import subprocess
import tempfile
from pathlib import Path

import h5py
import numpy as np
from harness import BIN, print_header, print_row

CASES = {"periodic": "--bc periodic --endpoint distinct", "walls": "--bc wall --location nodes"}


def sent_by_one_rank(folder: Path, ranks: int, options: str) -> np.ndarray:
    """Returns the messages and bytes that rank 1 sends. It has a neighbour on each side."""
    settings = {"pml_monitoring_enable": "1", "pml_monitoring_enable_output": "3"}
    settings |= {"pml": "ob1,monitoring", "pml_monitoring_filename": str(folder / "monitor")}
    command = ["mpirun", "-n", str(ranks), "--oversubscribe"]
    command += ["--allow-run-as-root"] if os.geteuid() == 0 else []
    command += [word for name, value in settings.items() for word in ("--mca", name, value)]
    command += [str(BIN / "project_divfree"), str(folder / "in.h5"), *options.split()]
    command += f"--field u --axes t,c,x,y,z --spacing 1 --ranks-per-frame {ranks}".split()
    subprocess.run(command, check=True, capture_output=True)
    rows = [line.split() for line in (folder / "monitor.1.prof").read_text().splitlines()]
    counts = [[int(row[5]), int(row[3])] for row in rows if row and row[0] == "E"]
    return np.asarray(np.sum(counts, axis=0))


def main() -> None:
    print_header("Sides", "Grid", "Ranks", "Messages", "Bytes", "In transposes")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for n, ranks in (64, 4), (128, 4), (128, 8):
            with h5py.File(folder / "in.h5", "w") as file:
                file["u"] = np.random.default_rng(0).standard_normal((2, 3, n, n, n))
            for case, options in CASES.items():
                one, two = (
                    sent_by_one_rank(folder, ranks, f"{options} --frames :{k}") for k in (1, 2)
                )
                messages, size = two - one
                transposes = size / (8 * n**3 * (ranks - 1) / ranks**2)
                print_row(
                    case, f"{n}³", ranks, messages, f"{size / 1e6:.1f} MB", f"{transposes:.1f}"
                )


if __name__ == "__main__":
    main()
