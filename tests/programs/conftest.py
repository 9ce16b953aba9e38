import pytest

pytest.register_assert_rewrite("support", "batch")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def batch():
    from batch import Batch

    process = Batch()
    yield process
    process.close()
