"""The code on the manual's Python pages runs."""

import re

import pytest
from support import ROOT

PAGES = "".join((ROOT / f"docs/{name}.md").read_text() for name in ("python", "layers"))
BLOCKS = re.findall(r"^```python\n(.*?)^```", PAGES, re.M | re.S)


def case(number):
    needs_framework = re.search(r"\b(torch|jax)\b", BLOCKS[number])
    return pytest.param(number, marks=[pytest.mark.frameworks] if needs_framework else [])


@pytest.mark.parametrize("number", [case(number) for number in range(len(BLOCKS))])
def test_the_code_runs(number):
    names = {}
    exec(BLOCKS[number], names)
    assert "divfree" in names
