"""The code on the manual's Python page runs."""

import re

import pytest
from support import ROOT

BLOCKS = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/python.md").read_text(), re.M | re.S)


def case(number):
    needs_framework = re.search(r"\b(torch|jax)\b", BLOCKS[number])
    return pytest.param(number, marks=[pytest.mark.frameworks] if needs_framework else [])


@pytest.mark.parametrize("number", [case(number) for number in range(len(BLOCKS))])
def test_the_code_runs(number):
    names = {}
    exec(BLOCKS[number], names)
    assert "divfree" in names
