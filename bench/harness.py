"""Runs a program of the build, measures it from outside, and prints comparisons."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

BIN = Path(__file__).resolve().parents[1] / "build/bin"
CORES = 2
Result = TypeVar("Result")


@dataclass
class Run:
    report: dict[str, Any]
    rank_bytes: list[int]  # The peak resident memory of each rank.
    wall_seconds: float

    @property
    def peak_bytes(self) -> int:
        return sum(self.rank_bytes)

    def seconds(self, *parts: str) -> float:
        return float(sum(self.report["seconds"][part] for part in parts))


@dataclass
class Comparison:
    """One row of the table. A case that no peer runs has an empty name and no time for it."""

    case: str
    peer: str
    own_seconds: float
    peer_seconds: float | None
    note: str = ""


def run(
    program: str,
    arguments: list[str | Path],
    ranks: int,
    folder: Path,
    exit_codes: tuple[int, ...] = (0,),
) -> Run:
    memory, report = folder / "memory.txt", folder / "report.json"
    memory.unlink(missing_ok=True)
    launcher = ["mpirun", "-n", str(ranks), *(["--allow-run-as-root"] if os.geteuid() == 0 else [])]
    launcher += ["--oversubscribe"] if ranks > CORES else []
    launcher += ["--mca", "pml", "ob1"]  # This saves 0.3 s of probing for networks.
    launcher += ["--mca", "odls_base_sigkill_timeout", "0"]  # No wait after a failed verdict.
    measure: list[str | Path] = ["/usr/bin/time", "-q", "-f", "%M", "-a", "-o", memory]
    start = time.perf_counter()
    result = subprocess.run(
        [*(launcher if ranks > 1 else []), *measure, BIN / program, "--report", report, *arguments],
        capture_output=True,
        text=True,
    )
    seconds = time.perf_counter() - start
    if result.returncode not in exit_codes:
        raise RuntimeError(result.stderr)
    peaks = [1024 * int(line) for line in memory.read_text().split()]
    return Run(json.loads(report.read_text()), peaks, seconds)


def project(folder: Path, options: str, ranks: int = CORES, writes: bool = True) -> Run:
    """Runs project_divfree on the folder's in.h5, and writes its out.h5 if `writes` is true."""
    result = folder / "out.h5"
    result.unlink(missing_ok=True)
    output: list[str | Path] = ["-o", result] if writes else []
    words = [folder / "in.h5", *output, "--overwrite", *options.split()]
    return run("project_divfree", words, ranks, folder)


def best_of(repeats: int, work: Callable[[], Result]) -> tuple[float, Result]:
    """Repeats the work, and returns the shortest time and the last result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*names: str) -> None:
    print_row(*names)
    print("|---" * len(names) + "|")


def print_comparisons(*benchmarks: Callable[[Path], Iterable[Comparison]]) -> None:
    """Runs each benchmark in an empty folder, and prints the rows of all as one table."""
    print_header("Case", "divfree", "Peer", "Its time", "Peer / divfree", "Notes")
    for benchmark in benchmarks:
        with tempfile.TemporaryDirectory() as folder:
            for row in benchmark(Path(folder)):
                own, peer = row.own_seconds, row.peer_seconds
                against = ("", "") if peer is None else (f"{peer:.3g} s", f"{peer / own:.1f}")
                print_row(row.case, f"{own:.3g} s", row.peer, *against, row.note)
