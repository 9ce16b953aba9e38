"""The code on the manual's Python page runs."""

import re

import pytest
from support import ROOT

BLOCKS = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/python.md").read_text(), re.M | re.S)


@pytest.mark.parametrize("number", range(len(BLOCKS)))
def test_the_code_runs(number):
    names = {}
    exec(BLOCKS[number], names)
    assert "divfree" in names
