import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[1] / "programs"))
pytest.register_assert_rewrite("support")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
