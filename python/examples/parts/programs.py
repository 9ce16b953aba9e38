"""Calls divfree's programs and reads their reports."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from .experiment import ROOT, Figures

VERDICT_CODES = (0, 1, 4)  # These exit codes mean pass, violation and cannot judge.


def find(program: str) -> str:
    built = Path(os.environ.get("DIVFREE_BUILD", ROOT / "build")) / "bin"
    path = shutil.which(program, path=built) or shutil.which(program)
    if path is None:
        raise SystemExit(f"{program} is neither in {built} nor on the PATH; run ./run build")
    return path


def report_of(program: str, source: Path, options: str) -> Figures:
    """Runs a program and returns its report. It runs in the folder of `source`, so that the options
    can name files there."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        command = [find(program), source.name, *options.split(), "--report", str(report)]
        result = subprocess.run(command, cwd=source.parent, capture_output=True, text=True)
        if result.returncode not in VERDICT_CODES or not report.exists():
            raise RuntimeError(f"{program} failed: {result.stderr}")
        return dict(json.loads(report.read_text()))
