"""Runs the commands of docs/tutorial.md as written, and compares their output with the page's."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import BUILD, ROOT

PAGE = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
# What precedes step 1 builds the programs and copies the sample. CTest and the test do that here.
STEPS = PAGE[PAGE.index("\n## 1.") :]
BLOCKS = re.findall(r"^```(\w+)\n(.*?)^```", STEPS, re.M | re.S)
NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?(?:e[-+]\d+)?")
MACHINE_DEPENDENT = ("Seconds", "Memory")


def output_of(language, code):
    interpreter = {"python": sys.executable, "sh": "sh"}[language]
    environment = {**os.environ, "PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}"}
    result = subprocess.run(
        [interpreter, "-c", code], env=environment, capture_output=True, text=True, timeout=120
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def figures(line):
    return [float(number) for number in NUMBER.findall(line)]


def assert_shown_as_printed(shown, printed):
    """A first line of "..." stands for any number of printed lines."""
    if shown[0] == "...":
        shown = shown[1:]
        printed = printed[-len(shown) :]
    assert [NUMBER.sub("#", line) for line in printed] == [NUMBER.sub("#", line) for line in shown]
    for shown_line, printed_line in zip(shown, printed):
        if not shown_line.startswith(MACHINE_DEPENDENT):
            # Figures have three digits, and those under 1e-6 are the rounding of float32.
            expected = pytest.approx(figures(shown_line), rel=0.01, abs=5e-7)
            assert figures(printed_line) == expected, printed_line


def test_each_command_prints_what_the_page_shows():
    shutil.copy(ROOT / "data/kovasznay.h5", ".")
    commands, outputs = BLOCKS[::2], BLOCKS[1::2]
    assert commands and [language for language, _ in outputs] == ["text"] * len(commands)
    for (language, code), (_, shown) in zip(commands, outputs):
        assert_shown_as_printed(shown.splitlines(), output_of(language, code).splitlines())

    exported = Path("fixed_vtk/frame_s0000_000000.vtr").read_bytes()
    arrays = set(re.findall(r"`((?:velocity|divergence_|error_|correction)\w*)`", STEPS))
    assert arrays and all(f'Name="{array}"'.encode() in exported for array in arrays)


def test_the_explanations_quote_the_report_that_is_shown():
    shown = " ".join("".join(text for language, text in BLOCKS if language == "text").split())
    quotations = re.findall(r"\*\*`(.+?)`\*\*", STEPS)
    assert quotations and [text for text in quotations if text not in shown] == []
