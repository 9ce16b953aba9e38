"""Values in .vtu, .pvtu and .pvd files, which VTK or meshio writes and reads back."""

import json
import os
import re
import shlex
import shutil
from pathlib import Path
from xml.sax.saxutils import quoteattr

import h5py
import meshio
import numpy as np
import pytest
import vtk_writers as vtk
from batch import fault
from mesh_support import cell_balance, geometry, node_balance, node_weights, square
from support import assert_close, least_change, load, noise, project, run, save, snapshot
from test_interruption import interrupt
from vtk_support import read_series
from vtk_writers import on_cells, on_points, padded
from vtkmodules.vtkCommonDataModel import VTK_HEXAHEDRON, vtkUnstructuredGrid
from vtkmodules.vtkFiltersCore import vtkConvertToPolyhedra
from vtkmodules.vtkFiltersSources import vtkCellTypeSource
from vtkmodules.vtkIOHDF import vtkHDFWriter

POINTS, TRIANGLES, _ = square(5)
U, P = noise(len(POINTS), 2), noise(len(POINTS), seed=1)
CELL_U = noise(len(TRIANGLES), 2, seed=2)
FLOOR = [[6 * k, 6 * k + 6] for k in range(5)]


def nearest(u):
    weights = node_weights(POINTS, TRIANGLES)[:, None]
    return padded(least_change(u, lambda v: node_balance(POINTS, TRIANGLES, v), weights))


def nearest_on_cells(u):
    inner = (POINTS % 1 != 0).all(axis=1)
    volumes = geometry(POINTS, TRIANGLES)[0][:, None]
    return padded(least_change(u, lambda v: cell_balance(POINTS, TRIANGLES, v)[inner], volumes))


def flow(u=U, points=POINTS, **fields):
    arrays = {"U": padded(u), "p": P, "node": np.arange(len(P), dtype="i4")}
    cells = {"drift": padded(CELL_U), "cell": np.arange(len(TRIANGLES))}
    return vtk.grid(points, TRIANGLES, arrays, cells, **fields)


@pytest.fixture
def go(batch):
    def go(arguments, program="project_divfree", code=0):
        """Returns what was printed. A refusal must leave the folder as it was."""
        before = snapshot()
        norm = ["--norm", "volume"] * (program == "project_divfree")
        found, text = batch.run([program, *shlex.split(arguments), *norm])
        assert found == code and not fault(found, text), text
        assert snapshot() == before if code == 2 else not list(Path().rglob("*.partial*"))
        return text

    return go


@pytest.mark.parametrize(
    "settings",
    [
        "SetDataModeToAscii",
        "SetDataModeToBinary SetCompressorTypeToNone",
        "SetDataModeToBinary SetHeaderTypeToUInt64",
        "SetCompressorTypeToZLib",
        "SetCompressorTypeToNone SetByteOrderToBigEndian",
        "EncodeAppendedDataOff SetCompressorTypeToNone SetHeaderTypeToUInt64",
        "EncodeAppendedDataOff SetCompressorTypeToLZ4 SetByteOrderToBigEndian",
        "EncodeAppendedDataOff SetCompressorTypeToLZMA SetHeaderTypeToUInt64",
    ],
)
def test_every_encoding_keeps_the_other_arrays(go, settings):
    # The long array fills several compressed blocks exactly.
    fields = {"TimeValue": np.array([0.25]), "long": np.arange(2.0**14), "title": "a <b> & c"}
    vtk.write("a.vtu", flow(**fields), *settings.split())
    assert re.search(r"Times +0.25", go("a.vtu -o b.vtu"))
    before, after = vtk.read("a.vtu"), vtk.read("b.vtu")
    assert_close(on_points("b.vtu")["U"], nearest(U), 1e-7)
    for part in ("GetPointData", "GetCellData", "GetFieldData"):
        kept = vtk.arrays(getattr(after, part)())
        for name, values in vtk.arrays(getattr(before, part)()).items():
            assert kept[name].dtype == values.dtype
            assert name == "U" or np.array_equal(kept[name], values)
    assert after.GetFieldData().GetAbstractArray("title").GetValue(0) == "a <b> & c"
    magnitudes = np.linalg.norm(nearest(U), axis=1)
    assert_close(after.GetPointData().GetArray("U").GetRange(-1)[1], magnitudes.max(), 1e-7)


@pytest.mark.parametrize(
    "form", [{"binary": False}, {"compression": None}, {"compression": "lzma"}]
)
def test_meshio_with_values_on_cells_and_tagged_boundary_cells(go, form):
    u = [np.full((5, 3), 7.0), padded(CELL_U)]
    tags = [np.full(5, 4), np.zeros(len(TRIANGLES), int)]
    blocks = [("line", FLOOR), ("triangle", TRIANGLES)]
    arrays = {"U": u, "part": tags, "V": tags}
    meshio.Mesh(padded(POINTS), blocks, cell_data=arrays).write("a.vtu", **form)
    go("a.vtu -o b.vtu")
    lines, triangles = meshio.read("b.vtu").cell_data["U"]
    assert (lines == 7).all()
    assert_close(triangles, nearest_on_cells(CELL_U), 1e-7)
    go("a.vtu --tags part --bc 4=wall -o wall.vtu")
    walled = meshio.read("wall.vtu").cell_data["U"][1][:, :2]
    on_floor = (POINTS[:, 1] == 0) & (POINTS[:, 0] % 1 != 0)
    assert_close(cell_balance(POINTS, TRIANGLES, walled)[on_floor], np.zeros(4), 1e-8)


def test_a_chain_keeps_its_settings_in_the_field_data(go):
    name = 'a <&"> é'
    vtk.write("a.vtu", vtk.grid(POINTS, TRIANGLES, {"U": padded(U).astype("f4"), "rho": 2 + P**2}))
    # VTK's own writer does not escape names.
    Path("a.vtu").write_text(Path("a.vtu").read_text().replace('"U"', quoteattr(name)))
    go(f"a.vtu --field '{name}' --bc wall --scale 2 -o b.vtu")
    record = json.loads(meshio.read("b.vtu").field_data["divfree"].tobytes())
    assert (record["field"], record["program"]) == (name, "project_divfree")
    assert on_points("b.vtu")[name].dtype == np.float32
    go("b.vtu --density rho --mass 1 -o c.vtu", "enforce_mass")
    assert_close(on_points("c.vtu")["rho"] @ node_weights(POINTS, TRIANGLES), 1)
    os.remove("a.vtu")
    text = go("c.vtu --dtype f64 -o d.vtu")
    assert "stored * 2" in text and "=wall" in text
    assert on_points("d.vtu")[name].dtype == np.float64
    assert_close(on_points("d.vtu")[name], on_points("b.vtu")[name], 1e-6)


def test_new_fields_join_the_arrays(go):
    vtk.write("a.vtu", flow())
    go("a.vtu -o b.vtu", "decompose_field")
    save(u=U)
    go("in.h5 --field u --mesh a.vtu -o b.h5", "decompose_field")
    with h5py.File("b.h5") as file:
        made = {name: file[name][()] for name in file if name not in ("u", "divfree")}
    assert len(made) > 2
    for name, values in made.items():
        found = (on_points if len(values) == len(POINTS) else on_cells)("b.vtu")[name]
        assert_close(found, padded(values) if values.ndim > 1 else values, 1e-9)
    go("b.vtu --field solenoidal -o c.vtu")
    go("b.vtu -o again.vtu", "decompose_field")
    assert set(on_cells("again.vtu")) == set(on_cells("b.vtu"))
    go("a.vtu --name parts -o named.vtu", "decompose_field")
    assert_close(on_cells("named.vtu")["parts/harmonic"], on_cells("b.vtu")["harmonic"], 0)
    go("named.vtu --field parts/solenoidal")


def test_a_name_on_both_points_and_cells_must_be_qualified(go):
    vtk.write("a.vtu", vtk.grid(POINTS, TRIANGLES, {"U": padded(U), "p": P}, {"U": padded(CELL_U)}))
    assert "PointData/U or CellData/U" in go("a.vtu --field U", code=2)
    assert "no dataset '/CellData/p'" in go("a.vtu --field CellData/p", code=2)
    go("a.vtu --density PointData/p --dry-run", "check_mass")
    assert "PointData/U, which is neither" in go("a.vtu --field CellData/U -o b.vtu")
    assert_close(on_cells("b.vtu")["U"], nearest_on_cells(CELL_U), 1e-7)
    assert_close(on_points("b.vtu")["U"], padded(U), 0)


def write_vtkhdf(path, data):
    writer = vtkHDFWriter()
    writer.SetFileName(path)
    writer.SetInputData(data)
    writer.Write()


def test_vtkhdf_arrays_have_short_names(go):
    write_vtkhdf("a.vtkhdf", flow())
    go("a.vtkhdf --field U -o b.vtkhdf")
    assert_close(load("VTKHDF/PointData/U", "b.vtkhdf"), nearest(U), 1e-7)
    assert "plain HDF5" in go("a.vtkhdf --field PointData/U --frames 0 -o c.vtkhdf", code=2)


def pieces_of(data, overlap):
    """Three pieces and an empty one. Each may have its neighbours' cells too, as ghosts or not."""
    owner = np.digitize(POINTS[TRIANGLES].mean(axis=1) @ [0.6, 1], [0.4, 0.9])
    pieces = []
    for k in range(3):
        touches = np.isin(TRIANGLES, TRIANGLES[owner == k]).any(axis=1)
        cells = np.flatnonzero(touches if overlap else owner == k)
        piece = vtk.extract(data, cells)
        if overlap == "ghosts":
            is_ghost = owner[cells] != k
            is_stale = ~np.isin(vtk.arrays(piece.GetPointData())["node"], TRIANGLES[owner == k])
            vtk.attach(piece.GetCellData(), vtkGhostType=is_ghost.astype("u1"))
            vtk.vtk_to_numpy(piece.GetCellData().GetArray("drift"))[is_ghost] = 1e6
            vtk.vtk_to_numpy(piece.GetPointData().GetArray("U"))[is_stale] = 1e6
        vtk.vtk_to_numpy(piece.GetPoints().GetData())[:] *= 1 + 1e-14 * k
        pieces.append(piece)
    empty = vtkUnstructuredGrid()
    empty.GetPointData().CopyAllocate(piece.GetPointData())
    empty.GetCellData().CopyAllocate(piece.GetCellData())
    return [*pieces, empty]


@pytest.mark.parametrize("overlap", [None, "ghosts", "unmarked"])
def test_pieces_are_one_mesh(go, overlap):
    vtk.write_pieces("a.pvtu", pieces_of(flow(), overlap))
    assert "36 nodes, 50 cells" in go("a.pvtu --field U -o b.pvtu")
    go("b.pvtu --field drift -o c.pvtu")
    points, cells = on_points("c.pvtu"), on_cells("c.pvtu")
    assert len(points["U"]) > len(U)
    assert_close(points["U"], nearest(U)[points["node"]], 1e-7)
    assert_close(points["p"], P[points["node"]], 0)
    assert_close(cells["drift"], nearest_on_cells(CELL_U)[cells["cell"]], 1e-7)

    vtk.write("whole.vtu", flow())
    assert "do not pair up" in go("a.pvtu --field U --reference whole.vtu:U", code=2)
    go("a.pvtu --field U --reference b.pvtu:U")


def test_pieces_in_which_some_cells_have_nodes_of_their_own(go):
    pieces = pieces_of(flow(), None)[:3]
    nodes = TRIANGLES[vtk.arrays(pieces[1].GetCellData())["cell"]].ravel()
    loose = vtk.grid(POINTS[nodes], np.arange(len(nodes)).reshape(-1, 3))
    vtk.attach(loose.GetPointData(), U=padded(U)[nodes], p=P[nodes], node=nodes.astype("i4"))
    loose.GetCellData().DeepCopy(pieces[1].GetCellData())
    vtk.write_pieces("a.pvtu", [pieces[0], loose, pieces[2]])
    go("a.pvtu -o b.pvtu")
    result = on_points("b.pvtu")
    assert_close(result["U"], nearest(U)[result["node"]], 1e-7)


def test_global_numbers_keep_nodes_in_one_place_apart(go):
    pieces = pieces_of(flow(), None)[:3]
    for k, piece in enumerate(pieces):
        data = piece.GetPointData()
        vtk.attach(data, ids=vtk.arrays(data)["node"].astype("i8") + 100 * (k == 2))
        data.SetActiveGlobalIds("ids")
    nodes = {i for piece in pieces for i in vtk.arrays(piece.GetPointData())["ids"]}
    vtk.write_pieces("a.pvtu", pieces)
    assert len(nodes) > len(U) and f" {len(nodes)} nodes" in go("a.pvtu --dry-run")


def test_named_sides_are_read_from_pieces_and_kept(go):
    pieces = pieces_of(flow(), None)[:3]
    for piece in pieces:
        local = {node: k for k, node in enumerate(vtk.arrays(piece.GetPointData())["node"])}
        faces = [[2, local[a], local[b]] for a, b in FLOOR if a in local and b in local]
        marks = np.isin(np.arange(len(local)), [face[1:] for face in faces]).astype("u1")
        vtk.attach(piece.GetPointData(), **{"side:sea%20bed": marks})
        vtk.attach(piece.GetFieldData(), **{"side:sea%20bed": np.array(faces, "i8").ravel()})
    vtk.write_pieces("a.pvtu", pieces)
    go("a.pvtu --bc 'sea bed=noslip' -o b.pvtu")
    result = on_points("b.pvtu")
    on_floor = np.isin(result["node"], FLOOR)
    assert not result["U"][on_floor].any() and result["U"][~on_floor, 0].all()
    assert "sea bed=noslip" in go("b.pvtu --dry-run")


def test_polyhedra_in_the_new_and_the_old_arrays(go):
    cells, polyhedra = vtkCellTypeSource(), vtkConvertToPolyhedra()
    cells.SetCellType(VTK_HEXAHEDRON)
    cells.SetBlocksDimensions(3, 3, 3)
    cells.Update()
    u = noise(27, 3)
    vtk.attach(cells.GetOutput().GetCellData(), U=u)
    polyhedra.SetInputData(cells.GetOutput())
    polyhedra.Update()
    vtk.write("new.vtu", polyhedra.GetOutput())
    assert b"polyhedron_to_faces" in Path("new.vtu").read_bytes()
    listed = [
        [[cell.GetFace(f).GetPointId(n) for n in range(4)] for f in range(6)]
        for cell in map(polyhedra.GetOutput().GetCell, range(27))
    ]
    points = vtk.vtk_to_numpy(cells.GetOutput().GetPoints().GetData())
    meshio.Mesh(points, [("polyhedron8", listed)], cell_data={"U": [u]}).write("old.vtu")
    write_vtkhdf("a.vtkhdf", polyhedra.GetOutput())
    go("a.vtkhdf --bc wall -o b.vtkhdf")
    expected = load("VTKHDF/CellData/U", "b.vtkhdf")
    assert np.abs(expected - u).max() > 0.1
    for name in ("new", "old"):
        go(f"{name}.vtu --bc wall -o {name}_out.vtu")
        assert_close(on_cells(f"{name}_out.vtu")["U"], expected, 1e-7)


def write_steps(times=(0.5, 2, 10), moved=None):
    for k, time in enumerate(times):
        points = POINTS * (1.01 if k == moved else 1)
        vtk.write(f"run/s{k + 8}.vtu", flow(noise(36, 2, seed=k), points, TimeValue=np.r_[time]))
    vtk.write_series("a.pvd", [(t, f"run/s{k + 8}.vtu") for k, t in enumerate(times)][::-1])


def assert_steps(path, numbers):
    """`numbers` gives the number of the step that each time must hold."""
    series = read_series(path)
    assert set(series) == set(numbers)
    for time, data in series.items():
        found = vtk.arrays(data.GetPointData())
        order = found["node"]
        assert_close(found["U"], nearest(noise(36, 2, seed=numbers[time]))[order], 1e-7)
        assert_close(found["p"], P[order], 0)


def test_a_series_and_some_of_its_steps(go):
    write_steps()
    assert re.search(r"Times +0.5 to 10", go("a.pvd --field U -o b.pvd"))
    assert_steps("b.pvd", {0.5: 0, 2: 1, 10: 2})
    go("a.pvd --frames 1: -o c.pvd")
    shutil.rmtree("run")
    assert_steps("c.pvd", {2: 1, 10: 2})
    assert re.search(r"Times +2 to 10", go("c.pvd -o d.pvd", "decompose_field"))
    go("d/d_1.vtu --field solenoidal")
    Path("b/notes.txt").touch()
    go("c.pvd --frames :1 --reference b/b_2.vtu:U -o b.pvd --overwrite")
    assert sorted(os.listdir("b")) == ["b_0.vtu", "b_2.vtu", "notes.txt"]
    assert_steps("b.pvd", {2: 1})


def test_numbered_files_are_a_series(go):
    write_steps()
    assert re.search(r"Times +0.5 to 10", go("run/s10.vtu run/s8.vtu run/s9.vtu -o out/"))
    for k in range(3):
        assert_close(on_points(f"out/s{k + 8}.vtu")["U"], nearest(noise(36, 2, seed=k)), 1e-7)


def test_a_series_of_pieces_on_three_ranks():
    for k in range(4):
        vtk.write_pieces(f"run/s{k}.pvtu", pieces_of(flow(noise(36, 2, seed=k)), "ghosts"))
    vtk.write_series("a.pvd", [(k, f"run/s{k}.pvtu") for k in range(4)])
    project("--norm volume", 3, "a.pvd", "b.pvd")
    assert_steps("b.pvd", {k: k for k in range(4)})


def test_faults_of_a_series_are_named(go):
    write_steps(moved=2)
    assert "mesh moves or changes in 'run/s10.vtu'" in go("a.pvd -o b.pvd", code=2)
    assert "mesh moves" in go("run/s9.vtu run/s10.vtu -o out/", code=2)
    vtk.write("run/s10.vtu", vtk.grid(POINTS, TRIANGLES, {"p": P}))
    assert "'U' is missing from 'run/s10.vtu'" in go("a.pvd -o b.pvd", code=2)
    go("a.pvd --frames :2 -o b.pvd")
    os.remove("run/s10.vtu")
    assert "no such file" in go("a.pvd", code=2)
    vtk.write_series("a.pvd", [(1, "run/s8.vtu"), (1, "run/s9.vtu")])
    assert "same timestep" in go("a.pvd", code=2)


def test_inputs_are_never_written_and_other_folders_never_read(go):
    vtk.write("b/b_0.vtu", flow())
    vtk.write_series("a.pvd", [(0, "b/b_0.vtu")])
    assert "is the input" in go("a.pvd -o b.pvd --overwrite", code=2)
    Path("shared").mkdir()
    vtk.write_series("shared/a.pvd", [(0, "../b/b_0.vtu")])
    assert "DIVFREE_LINK_ROOT" in go("shared/a.pvd -o c.pvd", code=2)
    vtk.write_pieces("shared/a.pvtu", [flow()])
    os.remove("shared/a_0.vtu")
    os.symlink("../b/b_0.vtu", "shared/a_0.vtu")
    assert "DIVFREE_LINK_ROOT" in go("shared/a.pvtu -o c.pvtu", code=2)


def test_an_extension_never_names_another_format(go):
    vtk.write("a.vtu", flow())
    save(u=U)
    for output in ("b.h5", "b.pvd", "b"):
        assert "Pass -o b.vtu" in go(f"a.vtu -o {output}", code=2)
    for output in ("b.vtu", "b.XDMF", "b.vtkhdf", "b.npz", "b.mat"):
        assert "Pass -o b.h5" in go(f"in.h5 --field u --mesh a.vtu -o {output}", code=2)
    assert "--report r.json" in go("a.vtu --report r.csv", code=2)
    assert "--csv r.csv" in go("a.vtu --density p --csv r.vtu", "check_mass", code=2)
    Path("a.vtr").write_text('<?xml version="1.0"?>\n<VTKFile type="RectilinearGrid"/>')
    assert "python -m divfree convert a.vtr" in go("a.vtr", code=2)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('NumberOfCells="50"', 'NumberOfCells="-1"', "not a count"),
        ('NumberOfCells="50"', 'NumberOfCells="49"', "'types' has 50 values"),
        ('NumberOfPoints="36"', 'NumberOfPoints="4000000000"', "calls for"),
        ("5 5 5 5 5 5", "42 5 5 5 5 5", "lack the array 'faces'"),
        ("3 6 9 12", "3 9 6 12", "'offsets' does not fit"),
        ("0 6 7 1", "0 36 7 1", "'connectivity' does not fit"),
        ("0 6 7 1", "0 6 7, 1", "not a number"),
        ("</Piece>", "", "XML is broken"),
    ],
)
def test_a_damaged_file_is_refused_as_input_and_as_mesh(go, old, new, cause):
    vtk.write("a.vtu", flow(), "SetDataModeToAscii")
    text = Path("a.vtu").read_text()
    assert old in text
    Path("a.vtu").write_text(text.replace(old, new, 1))
    save(u=U)
    for arguments in ("a.vtu -o b.vtu", "in.h5 --field u --mesh a.vtu"):
        message = go(arguments, code=2)
        assert cause in message and "'a.vtu'" in message


def test_a_file_that_is_cut_anywhere_is_refused(go):
    vtk.write("whole.vtu", flow(), "EncodeAppendedDataOff")
    whole = Path("whole.vtu").read_bytes()
    for size in range(0, len(whole) - 30, 211):
        Path("a.vtu").write_bytes(whole[:size])
        assert "'a.vtu'" in go("a.vtu -o b.vtu", code=2)


@pytest.mark.slow
@pytest.mark.parametrize(("ranks", "then", "steps"), [(1, 3, 80), (3, 1, 220)])
def test_a_killed_series_resumes_to_the_same_result(ranks, then, steps):
    """Each rank takes 71 such steps between two chances for a checkpoint."""
    points, cells, _ = square(40)
    pressure = noise(len(points))
    data = vtk.grid(points, cells, {"p": pressure})
    for k in range(steps):
        vtk.attach(data.GetPointData(), U=padded(noise(len(points), 2, seed=k)))
        vtk.write(f"run/s{k}.vtu", data, "SetCompressorTypeToNone", "EncodeAppendedDataOff")
    vtk.write_series("a.pvd", [(k / 8, f"run/s{k}.vtu") for k in range(steps)])
    inputs = snapshot()
    command = "a.pvd --field U --bc wall -o b.pvd --report report.json --resume"
    interrupt(command, "b.pvd.journal.partial", " v ", ranks, victims=ranks)
    assert not Path("b.pvd").exists() and not list(Path("b").glob("*.vtu"))
    assert run(command, then).returncode == 0
    assert 0 < json.loads(Path("report.json").read_text())["resumed"] < steps
    assert not list(Path().rglob("*.partial*"))
    assert inputs.items() <= snapshot().items()

    save(u=np.array([noise(len(points), 2, seed=k) for k in range(steps)]))
    project("--field u --axes t,p,c --mesh run/s0.vtu --bc wall")
    series = read_series("b.pvd")
    assert list(series) == [k / 8 for k in range(steps)]
    for data, expected in zip(series.values(), load()):
        found = vtk.arrays(data.GetPointData())
        assert_close(found["U"], padded(expected), 1e-6)
        assert_close(found["p"], pressure, 0)
