"""`support.run` fails if a program leaves an object open. Here that check is shown to work."""

import pytest
from support import TOOLS, run


@pytest.mark.parametrize("kind", ["vector", "file", "group", "type", "space", "properties"])
def test_an_open_object_is_seen(kind):
    with pytest.raises(AssertionError, match="never freed"):
        run(kind, program=TOOLS / "leak")


def test_closed_objects_pass():
    assert run("", program=TOOLS / "leak").returncode == 0
