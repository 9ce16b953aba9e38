"""OpenFOAM's lid-driven cavity goes from its case folder to a result in two commands."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import REAL, assert_close, project
from test_convert import command
from vtk_support import read_vtkhdf, values_and_positions

pytestmark = pytest.mark.frameworks


def internal_field(time, name):
    """The values as OpenFOAM printed them."""
    text = Path(f"OpenFOAM/cavity/{time:g}/{name}").read_text()
    rows = re.search(r"400\n\(\n(.*?)\n\)\n;", text, re.DOTALL)[1]
    return np.loadtxt(re.sub("[()]", "", rows).splitlines())


def net_flows(u):
    """Through each whole line of faces across the box, which is nothing if its walls are closed."""
    cells = u.reshape(20, 20, 3)
    return np.r_[cells[..., 0].mean(axis=0), cells[..., 1].mean(axis=1)]


@pytest.mark.parametrize(
    ("source", "ranks", "options"), [("", 1, ""), ("/case.foam", 3, "--bc movingWall=wall")]
)
def test_the_cavity_is_projected_between_its_named_walls(source, ranks, options):
    shutil.unpack_archive(REAL / "openfoam_cavity.zip")
    assert command(f"OpenFOAM/cavity{source}", "-o", "a.h5").returncode == 0
    report = project(options, ranks, "a.h5", "fixed.vtkhdf")
    assert "Sides       fixedWalls=wall,movingWall=wall  [" in report["text"]
    series = read_vtkhdf("fixed.vtkhdf")
    assert list(series) == [0, 0.5, 1, 1.5, 2, 2.5]
    for time, data in list(series.items())[1:]:
        u, v = internal_field(time, "U"), values_and_positions(data, "U")[0]
        assert not v[:, 2].any()
        assert np.abs(net_flows(v)).max() < 1e-7 < 1e-4 < np.abs(net_flows(u)).max()
        assert np.linalg.norm(v - u) < 0.1 * np.linalg.norm(u)
        assert_close(values_and_positions(data, "p")[0], internal_field(time, "p"), 1e-6)
        on_lid, positions = values_and_positions(data, "side:movingWall")
        assert_close(on_lid, positions[:, 1] > 0.0999, 0)
