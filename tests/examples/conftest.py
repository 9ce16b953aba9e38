import importlib
import sys
from functools import cache
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "python/examples"))

from parts.experiment import main
from parts.results import Results

EFFORT = "0.02"


@pytest.fixture(scope="session")
def output(tmp_path_factory):
    return tmp_path_factory.mktemp("examples")


@pytest.fixture(scope="session")
def shortened(output):
    """Runs an example once, however many tests look at it."""

    @cache
    def run(name):
        words = ["--effort", EFFORT, "--output", str(output), "--samples", str(output / "samples")]
        main(name, importlib.import_module(name).example, words)
        return Results(output / name)

    return run
