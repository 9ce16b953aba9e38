"""The export for ParaView, read back by VTK."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from support import assert_close, gradient_divergence, load, mesh, noise, project, refusal, save
from vtk_support import read_series, values_and_positions


@pytest.mark.parametrize("ranks", [1, 2, 3])
@pytest.mark.parametrize(
    ("axes", "location", "stride"),
    [("cxyz", "nodes", 1), ("zycx", "nodes", 1), ("yzxc", "centres", 1), ("zxyc", "centres", 2)],
)
def test_each_value_is_at_its_own_position(axes, location, stride, ranks):
    i, j, k = mesh(np.arange(2), np.arange(3), np.arange(5))
    u = np.array([100.0 * i + 10 * j + k + 1000 * c for c in range(3)])
    save(u=u.transpose(["cxyz".index(axis) for axis in axes]))
    options = f"--field u --axes {axes} --spacing 1,2,4 --origin 5,6,7 --location {location}"
    project(f"{options} --vtk a.pvd --vtk-stride {stride}", ranks)
    values, positions = values_and_positions(read_series("a.pvd")[0], "velocity_original")
    assert len(values) == u[0, ::stride, ::stride, ::stride].size
    codes = (positions - [5, 6, 7]) / [1, 2, 4] @ [100, 10, 1]
    assert_close(values, codes[:, None] + [0, 1000, 2000])


@pytest.mark.parametrize(("ranks", "per_frame"), [(1, 1), (2, 2), (3, 1)])
def test_a_moved_2d_export_opens_at_both_times(ranks, per_frame):
    u, truth = noise(2, 2, 6, 5), noise(2, 2, 6, 5, seed=1)
    save(u=u, truth=truth, t=[0.25, 1.5])
    Path("first").mkdir()
    options = (
        "--field u --axes t,c,x,y --spacing 0.5,2 --time t --reference truth --save-multiplier"
    )
    project(f"{options} --vtk 'first/a <&\" é.pvd' --ranks-per-frame {per_frame}", ranks)
    shutil.move("first", "second")
    series = read_series('second/a <&" é.pvd')
    assert list(series) == [0.25, 1.5]
    for piece in Path("second").rglob("*.vtr"):
        assert ElementTree.parse(piece).find("AppendedData") is None  # Some ParaViews reject it.
    for t, data in enumerate(series.values()):
        v = load()[t]
        vectors = {
            "velocity": v,
            "velocity_original": u[t],
            "correction": v - u[t],
            "reference": truth[t],
            "error_before": u[t] - truth[t],
            "error_after": v - truth[t],
        }
        for name, field in vectors.items():
            assert_close(
                values_and_positions(data, name)[0], np.array([*field, 0 * v[0]]).T.reshape(-1, 3)
            )
        scalars = {
            "divergence_before": gradient_divergence(u[t], [0.5, 2]),
            "divergence_after": 0 * v[0],
            "lambda": load("divfree/multiplier")[t],
        }
        for name, field in scalars.items():
            assert_close(values_and_positions(data, name)[0], field.T.ravel())


def test_face_values_are_shown_at_cell_centres():
    x, y = np.array([0, 1, 3, 7.0]), np.array([0, 2, 3.0])
    save(u=x[:, None] * np.ones(2), v=-y * np.ones((3, 1)), x=x, y=y)
    project("--field u,v --axes x,y --coords x,y --vtk a.pvd", 2)
    values, positions = values_and_positions(read_series("a.pvd")[0], "velocity")
    assert_close(values, positions * [1, -1, 0])


def test_samples_get_a_collection_each_and_options_thin_it():
    u = noise(2, 6, 2, 4, 4).astype(np.float32)
    u[1, 3, 0, 0, 0] = np.nan
    save(u=u)
    options = "--field u --axes n,t,c,x,y --spacing 1 --dt 0.5 --skip-bad-frames --vtk a.pvd"
    project(f"{options} --vtk-frames 1::2 --vtk-fields velocity,lambda", 2)
    assert list(read_series("a_s0000.pvd")) == [0.5, 1.5, 2.5]
    series = read_series("a_s0001.pvd")
    assert list(series) == [0.5, 2.5]
    assert series[2.5].GetPointData().GetNumberOfArrays() == 2
    assert_close(
        values_and_positions(series[2.5], "velocity")[0][:, 0], load()[1, 5, 0].T.ravel(), 0
    )
    assert "--overwrite" in refusal(f"in.h5 {options}")
