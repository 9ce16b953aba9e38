"""The installed copy, the sample, and the layering of the library."""

import re
import subprocess

import pytest
from support import BUILD, ROOT, project


def test_a_separate_project_builds_against_the_installed_copy(tmp_path):
    prefix = tmp_path / "prefix"
    for command in (
        ["cmake", "--install", BUILD, "--prefix", prefix],
        ["cmake", "-S", ROOT / "tests/package", "-B", "user", f"-DCMAKE_PREFIX_PATH={prefix}"],
        ["cmake", "--build", "user"],
        ["user/example"],
        [prefix / "bin/project_divfree", "--version"],
    ):
        result = subprocess.run(command, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
    for header in (prefix / "include").rglob("*.hpp"):
        for included in re.findall(r'#include "(.+)"', header.read_text()):
            assert (prefix / "include" / included).exists(), header


def test_projection_brings_the_sample_closer_to_its_reference():
    sample = ROOT / "data/kovasznay.h5"
    options = "--field prediction --reference reference --axes n,c,x,y --coords x,y"
    error = project(options, source=sample)["error"]
    assert error["reference_moved"] < 0.001
    assert error["after"] < 0.9 * error["before"]
    assert sample.stat().st_size < 1e6


LAYERS = ["base", "metadata", "arrays", "geometry", "operators", "solve", "enforce", "check"]
LAYERS += ["io", "run", "programs"]


@pytest.mark.parametrize("layer", LAYERS)
def test_includes_point_one_way(layer):
    allowed = {*LAYERS[:4], "io"} if layer == "io" else set(LAYERS[: LAYERS.index(layer) + 1])
    text = "".join(path.read_text() for path in (ROOT / "lib/divfree" / layer).rglob("*pp"))
    assert set(re.findall(r'#include "divfree/(\w+)/', text)) <= allowed
    assert bool(re.search(r"#include <(hdf5|vtk)", text)) == (layer == "io")


CORE = [ROOT / "lib/divfree" / layer for layer in LAYERS[: LAYERS.index("io")]]


@pytest.mark.parametrize("folder", [*CORE, ROOT / "python/src"], ids=lambda folder: folder.name)
def test_no_option_is_spelt_in_the_core(folder):
    """Messages name an option as an `Option`, which each front end spells in its own way."""
    strings_and_comments = re.compile(r"""'(?:\\.|[^'\\])'|"(?:\\.|[^"\\])*"|//.*""")
    of_other_programs = re.compile("--with-64-bit-indices|srun --mpi")
    spelt = [
        (path.name, text)
        for path in folder.rglob("*pp")
        for text in strings_and_comments.findall(path.read_text())
        if "--" in of_other_programs.sub("", text)
    ]
    assert not spelt


def test_the_frame_loop_knows_no_program():
    programs = [path.stem for path in (ROOT / "apps").glob("*.cpp") if "main(" in path.read_text()]
    assert "project_divfree" in programs
    sources = list((ROOT / "lib/divfree/run").rglob("*pp"))
    for path in sources:
        text = path.read_text()
        assert "divfree/programs/" not in text, path
        assert not [name for name in programs if name in text], path
    assert 0 < sum(len(path.read_text().splitlines()) for path in sources) < 3000
