"""Runs the worked example on each page of the manual."""

import os
import re
import subprocess
import sys

import pytest
from support import BUILD, ROOT, assert_close, load

EXAMPLES = {
    page.stem: section[1]
    for page in sorted(ROOT.glob("docs/*.md"))
    if (section := re.search(r"^## Example\n(.*?)^## ", page.read_text(), re.M | re.S))
}


def run_example(page):
    blocks = dict(re.findall(r"^```(\w+)\n(.*?)^```", EXAMPLES[page], re.M | re.S))
    subprocess.run([sys.executable, "-c", blocks["python"]], check=True)
    environment = {**os.environ, "PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}"}
    return subprocess.run(
        ["sh", "-ec", blocks["sh"]], env=environment, capture_output=True, text=True, timeout=120
    )


@pytest.mark.parametrize("page", EXAMPLES)
def test_the_example_runs(page):
    result = run_example(page)
    assert result.returncode == 0, result.stdout + result.stderr


def test_every_program_has_an_example():
    commands = {line.split(" ")[0] for text in EXAMPLES.values() for line in text.splitlines()}
    assert {program.name for program in (BUILD / "bin").iterdir()} <= commands


def test_the_stream_function_comes_back():
    run_example("potentials")
    assert_close(load("psi", "parts.h5"), load("stream", "parts.h5"), 1e-10)
