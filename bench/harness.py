"""Runs a program of the build, and measures it from outside."""

import json
import os
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

BIN = Path(__file__).resolve().parents[1] / "build/bin"
Result = TypeVar("Result")


@dataclass
class Run:
    report: dict[str, Any]
    peak_bytes: int  # Resident memory, summed over the ranks.
    wall_seconds: float


def run(program: str, arguments: list[str | Path], ranks: int, folder: Path) -> Run:
    memory, report = folder / "memory.txt", folder / "report.json"
    memory.unlink(missing_ok=True)
    launcher = ["mpirun", "-n", str(ranks), *(["--allow-run-as-root"] if os.geteuid() == 0 else [])]
    launcher += ["--mca", "pml", "ob1"]  # Spares 0.3 s of probing for networks.
    measure: list[str | Path] = ["/usr/bin/time", "-f", "%M", "-a", "-o", memory]
    start = time.perf_counter()
    result = subprocess.run(
        [*(launcher if ranks > 1 else []), *measure, BIN / program, "--report", report, *arguments],
        capture_output=True,
        text=True,
    )
    seconds = time.perf_counter() - start
    if result.returncode != 0:
        raise RuntimeError(result.stderr)
    peak = sum(1024 * int(line) for line in memory.read_text().split())
    return Run(json.loads(report.read_text()), peak, seconds)


def best_of(repeats: int, work: Callable[[], Result]) -> tuple[float, Result]:
    """The shortest time, and the last result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result
