"""The export for ParaView, read back by VTK."""

import os
import shutil
from pathlib import Path
from xml.etree import ElementTree

import h5py
import meshio
import numpy as np
import pytest
from mesh_support import extruded, square
from support import assert_close, gradient_divergence, load, mesh, noise, project, refusal, save
from vtk_support import read_file, read_series, values_and_positions
from vtkmodules.util.numpy_support import vtk_to_numpy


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


@pytest.mark.parametrize(
    ("axes", "shape", "dtype", "ranks"),
    [("xyz", (131, 3, 70), "f4", 2), ("yxz", (2, 67, 130), "f8", 1), ("xy", (200, 129), "f4", 3)],
)
def test_arrays_that_span_several_tiles_and_blocks_are_whole(axes, shape, dtype, ranks):
    u = noise(len(axes), *shape).astype(dtype)
    save(u=u)
    project(f"--field u --axes c{axes} --spacing 1 --vtk a.pvd --ranks-per-frame {ranks}", ranks)
    values, positions = values_and_positions(read_series("a.pvd")[0], "velocity_original")
    index = tuple(positions[:, "xyz".index(axis)].astype(int) for axis in axes)
    assert len(values) == u[0].size
    assert np.array_equal(values[:, : len(axes)], u[(slice(None), *index)].T)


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


def succeed(batch, *words, program="project_divfree"):
    """The first word is split at its spaces, and the others are taken whole."""
    code, text = batch.run([program, *words[0].split(), *words[1:]])
    assert code == 0, text
    return text


def array_names(data):
    lists = data.GetPointData(), data.GetCellData()
    return {each.GetArrayName(k) for each in lists for k in range(each.GetNumberOfArrays())}


MADE = {"velocity", "velocity_original", "correction", "lambda"}
MADE |= {"divergence_before", "divergence_after"}


@pytest.mark.parametrize(("ranks", "stride"), [(1, 1), (3, 2)])
def test_a_grid_keeps_its_other_arrays_and_channels(ranks, stride):
    x, y = np.array([0, 1, 3, 4, 8.0]), np.array([9, 5, 4, 0.0])  # y descends.
    code = 100 * x + y[:, None]
    y_first = np.array([[noise(4, 5), noise(4, 5, seed=1), (code + t - 7) / 2] for t in (0, 1)])
    stress = code + np.arange(4)[:, None, None]
    others = {"depth": code.astype(np.int16), "stress": stress, "velocity": [code, code + 1]}
    save(out=y_first, x=x, y=y, loss=noise(3), coarse=noise(2, 2, 3), **others)
    options = "--field out[c=0:2] --axes t,c,y,x --coords x,y --scale 1,1,2 --offset 0,0,7"
    project(f"{options} --vtk a.pvd --vtk-stride {stride} --ranks-per-frame {ranks}", ranks)
    for t, data in read_series("a.pvd").items():
        shifts = {"out_c2": t, "input_velocity": t, "depth": 0, "stress": np.arange(4)}
        assert array_names(data) == MADE | set(shifts)
        for name, shift in shifts.items():
            values, positions = values_and_positions(data, name)
            assert_close(values, np.add.outer(positions @ [100, 1, 0], shift))


def test_other_arrays_are_limited_unless_they_are_asked_for(batch):
    save(u=noise(2, 4, 4), **{f"q{k:02}": np.full((4, 4), k) for k in range(20)})
    command = "in.h5 --field u --axes c,x,y --spacing 1 --overwrite --vtk a.pvd"
    assert "leaves out 4 of the input's arrays: q16, q17, q18, q19" in succeed(batch, command)
    assert len(array_names(read_series("a.pvd")[0]) - MADE) == 16
    assert "leaves out" not in succeed(batch, f"{command} --vtk-fields q19,lambda")
    assert array_names(read_series("a.pvd")[0]) == {"q19", "lambda"}
    assert "q18, q19" in refusal(f"{command} --vtk-fields pressure")


@pytest.mark.parametrize(
    ("field", "other", "name"),
    [("u_%T", "p_%T", "p"), ("%T/u", "%T/p", "p"), ("%T/flow/u", "%T/heat/T", "heat_T")],
)
def test_each_step_keeps_its_own_arrays(batch, field, other, name):
    steps = (1, 10, 11)
    save(
        **{field.replace("%T", str(k)): noise(2, 4, 4) for k in steps},
        **{other.replace("%T", str(k)): np.full((4, 4), k) for k in steps},
    )
    succeed(batch, f"in.h5 --field {field} --axes c,x,y --spacing 1 --vtk a.pvd")
    for k, data in zip(steps, read_series("a.pvd").values(), strict=True):
        assert array_names(data) == MADE | {name}
        assert_close(values_and_positions(data, name)[0], np.full(16, k))


@pytest.mark.parametrize(("on_nodes", "ranks"), [(True, 3), (False, 1)])
def test_a_thin_mesh_keeps_arrays_on_both_its_nodes_and_its_cells(on_nodes, ranks):
    flat, _, quads = square(3)
    points, cells, _ = extruded(flat, quads, 2, 0.1)
    centres = points[cells].mean(axis=1)
    u = noise(len(points if on_nodes else cells), 2)
    save(u=u, points=points, cells=cells, place=points.copy(), height=centres[:, 1])
    project(f"--field u --points points --cells cells --vtk a.pvd --ranks-per-frame {ranks}", ranks)
    data = read_series("a.pvd")[0]
    assert array_names(data) == MADE | {"place", "height"}
    assert_close(*values_and_positions(data, "place"))
    values, positions = values_and_positions(data, "height")
    assert_close(values, positions[:, 1], 1e-6)


@pytest.mark.parametrize("ranks", [1, 3])
def test_the_sides_of_a_mesh_keep_their_names_and_faces(ranks):
    points, triangles, _ = square(4)
    left, bottom = np.c_[0:4, 1:5], 5 * np.c_[0:4, 1:5]
    numbers = [np.full(4, 1), np.full(4, 2), np.full(len(triangles), 3)]
    meshio.Mesh(
        points,
        [("line", left), ("line", bottom), ("triangle", triangles)],
        cell_data={"gmsh:physical": numbers, "gmsh:geometrical": numbers},
        field_data={"inlet": [1, 1], "a<b": [2, 1]},
    ).write("a.msh", "gmsh22", binary=False)
    save(u=noise(len(triangles), 2))
    project(f"--field u --mesh a.msh --vtk a.pvd --ranks-per-frame {ranks}", ranks)
    data = read_series("a.pvd")[0]
    assert data.GetNumberOfCells() == len(triangles)
    for array, axis, edges in (("side:inlet", 0, left), ("side:a%3Cb", 1, bottom)):
        marks, positions = values_and_positions(data, array)
        assert_close(marks, positions[:, axis] == 0, 0)
        found = set()
        for file in Path("a_vtk").glob("*.vtu"):
            piece = read_file(file)
            if piece.GetFieldData().HasArray(array):
                faces = vtk_to_numpy(piece.GetFieldData().GetArray(array)).reshape(-1, 3)[:, 1:]
                places = vtk_to_numpy(piece.GetPoints().GetData())[faces, :2]
                found |= {tuple(face.ravel()) for face in places}
        assert found == {tuple(face.ravel()) for face in points[edges]}
    again = project("--field velocity --bc 'inlet=wall,a<b=wall'", 1, "a.pvd", "b.pvd")
    assert "a<b=wall,inlet=wall,x+=open,y+=open" in again["text"]
    frame = next(Path("a_vtk").glob("frame_000000.*"))
    assert "would replace the input" in refusal(f"{frame} --field velocity --vtk a.pvd --overwrite")


def files():
    return {str(path) for path in Path().rglob("*") if path.is_file()}


def test_overwrite_removes_an_earlier_export_and_nothing_else(batch):
    options = "--field u --spacing 1 --overwrite --vtk a.pvd"
    save(u=noise(3, 2, 2, 4, 4))
    project(f"{options} --axes n,t,c,x,y --ranks-per-frame 2", 2)
    save(**{f"{group}/u": noise(2, 4, 4) for group in ("run1", "run2")})
    succeed(batch, f"in.h5 {options} --axes c,x,y --each run*")
    ours = {f"a_run{k}.pvd" for k in (1, 2)} | {f"a_vtk/frame_run{k}_000000.vtr" for k in (1, 2)}
    assert files() - {"in.h5", "out.h5", "report.json"} == ours

    shutil.copy("a_run1.pvd", "a_copy.pvd")
    for name in ("a_s0007.pvd", "a_vtk/frame_000001.png", "a_vtk/frame_best_000001.vtr"):
        Path(name).write_text("the user's")
    theirs = files() - ours
    save(u=noise(2, 4, 4) * np.nan)
    refusal(f"in.h5 {options} --axes c,x,y")  # A run that fails removes nothing.
    save(u=noise(2, 4, 4))
    succeed(batch, f"in.h5 {options} --axes c,x,y")
    assert files() == theirs | {"a.pvd", "a_vtk/frame_000000.vtr"}


def test_any_name_of_a_dataset_gives_well_formed_xml(batch):
    shown = {
        b"a<b>&\"c'": "a%3Cb%3E%26%22c'",
        b"bell\x07": "bell%07",
        b"caf\xe9": "caf\ufffd",
        b"caf\xe8": "input_caf\ufffd",
        "θ \uffff".encode(): "θ \ufffd",
    }
    save(u=noise(3, 2, 4, 4))
    with h5py.File("in.h5", "a") as file:
        for name in shown:
            file[name] = np.ones((3, 4, 4))
    project("--field u --axes t,c,x,y --spacing 1 --vtk a.pvd --ranks-per-frame 2", 2)
    assert array_names(read_series("a.pvd")[0]) == MADE | set(shown.values())
    for name in shown:
        options = "in.h5 --axes t,x,y --spacing 1 --overwrite --plot a.svg --vtk a.pvd --density"
        succeed(batch, options, os.fsdecode(name), program="check_mass")
        for file in ("a.svg", "a.pvd", "a_vtk/frame_000000.vtr"):
            ElementTree.parse(file)


@pytest.mark.parametrize("name", [b"caf\xe9.pvd", b"a\x01.pvd"])
def test_a_name_that_xml_cannot_hold_is_refused(name):
    save(u=noise(2, 4, 4))
    options = ["in.h5", "--field", "u", "--axes", "c,x,y", "--spacing", "1", "--vtk"]
    assert "XML cannot name" in refusal([*options, os.fsdecode(name)])
