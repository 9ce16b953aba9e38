"""Meshes go through convert and then through the programs, and VTK reads what comes out."""

import json
import sys
from pathlib import Path

import meshio
import numpy as np
import pytest
import support
from divfree import InputError
from divfree.convert import convert
from foam_case import write_case
from mesh_support import cell_balance, square
from support import assert_close, load, noise, project, save
from test_convert import refusal
from vtk_support import read_series, read_vtkhdf, values_and_positions

pytestmark = pytest.mark.frameworks

FLAT, TRIANGLES, QUADS = square(4)
POINTS = np.c_[FLAT, 0 * FLAT[:, 0]]


@pytest.fixture
def pv():
    import pyvista

    return pyvista


def converted(name):
    return "\n".join(convert(Path(name), Path("in.h5"), overwrite=True))


def with_values(data, time=0):
    """A linear flow without divergence on the nodes, and a pressure on the cells."""
    data.point_data["U"] = data.points[:, [1, 0, 2]] * [2, 3, 0] + data.points * [1, -1, 0]
    data.cell_data["p.mean"] = data.cell_centers().points[:, 0] + time
    return data


def examples(pv):
    lines = [0, 1, 3, 4, 8.0], [0, 2, 3, 3.5], [0, 1, 1.5]
    image = pv.ImageData(dimensions=(5, 4, 3), spacing=(1, 2, 3), origin=(4, 5, 6))
    return {
        "image": image,
        "flat": pv.ImageData(dimensions=(5, 4, 1), spacing=(1, 2, 3)),
        "rectilinear": pv.RectilinearGrid(*lines),
        "structured": pv.RectilinearGrid(*lines).cast_to_structured_grid().rotate_z(20),
        "tetrahedra": image.triangulate(),
        "surface": pv.PolyData.from_regular_faces(POINTS, TRIANGLES),
        "cloud": pv.PolyData(POINTS),
    }


@pytest.mark.parametrize(
    "name",
    [
        "image.vti",
        "flat.vtk",
        "rectilinear.vtr",
        "structured.vts",
        "tetrahedra.vtu",
        "tetrahedra.vtk",
        "surface.vtp",
        "cloud.vtp",
    ],
)
def test_an_exact_field_passes_unchanged_with_no_options(pv, name):
    data = with_values(examples(pv)[Path(name).stem])
    data.save(name)
    converted(name)
    project("")
    result = pv.wrap(read_vtkhdf("out.h5")[0])
    assert_close(result.points, data.points)
    assert_close(result["U"], data["U"], 1e-9)
    assert_close(result.cell_data["p_mean"], data.cell_data["p.mean"], 0)


def save_series(steps):
    entries = ""
    for time, data in steps.items():
        name = f"{time}.{ {'I': 'vti', 'R': 'vtr', 'U': 'vtu'}[type(data).__name__[0]] }"
        data.save(name)
        entries += f'<DataSet timestep="{time}" file="{name}"/>'
    text = f'<VTKFile type="Collection"><Collection>{entries}</Collection></VTKFile>'
    Path("a.pvd").write_text(text)


@pytest.mark.parametrize("kind", ["image", "flat", "rectilinear", "tetrahedra"])
def test_a_series_keeps_its_times(pv, kind):
    steps = {time: with_values(examples(pv)[kind], time) for time in (0.5, 2, 10)}
    steps[2].point_data["late"] = steps[2].points[:, 0]
    save_series(steps)
    assert "late is absent at 2 of the times" in converted("a.pvd")
    project("--vtk out.pvd")
    assert list(read_series("out.pvd")) == list(steps)
    for (time, data), result in zip(steps.items(), read_vtkhdf("out.h5").values(), strict=True):
        assert_close(pv.wrap(result)["U"], data["U"], 1e-9)
        assert_close(pv.wrap(result)["p_mean"], data["p.mean"], 0)
        assert np.isnan(pv.wrap(result)["late"]).all() == (time != 2)


def test_a_moving_mesh_is_refused(pv):
    mesh = with_values(examples(pv)["tetrahedra"])
    save_series({0: mesh, 1: mesh.translate([0.1, 0, 0])})
    assert "the mesh changes at time 1" in refusal("a.pvd")


def projection_with_a_wall_at_left(u):
    save("plain.h5", u=u, points=FLAT, cells=TRIANGLES)
    project("--field u --points points --cells cells --bc x-=wall", 1, "plain.h5", "expected.h5")
    return load("u", "expected.h5")


def test_blocks_are_joined_and_those_of_a_lower_dimension_are_sides(pv):
    whole = pv.UnstructuredGrid({pv.CellType.TRIANGLE: TRIANGLES}, POINTS)
    whole.cell_data["U"] = u = noise(len(TRIANGLES), 2)
    halves = {"a": whole.extract_cells(range(10)), "b": whole.extract_cells(range(10, len(u)))}
    halves["a"].cell_data["lone"] = np.ones(10)
    wall = pv.lines_from_points(POINTS[:5])
    pv.MultiBlock({"fluid": pv.MultiBlock(halves), "left wall": wall}).save("a.vtm")
    assert "Skipped lone: only some blocks have it" in converted("a.vtm")
    project("--bc 'left wall=wall'")
    assert_close(load("VTKHDF/CellData/U"), projection_with_a_wall_at_left(u), 1e-9)


def test_tagged_boundary_cells_become_sides():
    u = noise(len(TRIANGLES), 2)
    meshio.Mesh(
        POINTS,
        [("line", np.c_[0:4, 1:5]), ("triangle", TRIANGLES)],
        cell_data={"gmsh:physical": [[7] * 4, [1] * len(u)], "U": [noise(4, 2), u]},
    ).write("a.vtu")
    converted("a.vtu")
    project("--bc 7=wall")
    assert_close(load("VTKHDF/CellData/U"), projection_with_a_wall_at_left(u), 1e-9)


def test_the_pieces_of_a_parallel_run_are_joined():
    save("plain.h5", U=(u := noise(len(TRIANGLES), 2)), points=FLAT, cells=TRIANGLES)
    options = "--field U --points points --cells cells --vtk a.pvd --ranks-per-frame 3"
    project(options, 3, "plain.h5", "expected.h5")
    converted("a.pvd")
    assert len(load("VTKHDF/Points", "in.h5")) == len(FLAT)
    project("--field 'VTKHDF/CellData/velocity_original'")
    v = load("VTKHDF/CellData/velocity_original")[:, :2]
    assert_close(v, load("U", "expected.h5"), 1e-9)
    inner = ((FLAT > 0) & (FLAT < 1)).all(axis=1)
    assert np.abs(cell_balance(FLAT, TRIANGLES, v)[inner]).max() < 1e-9 < np.abs(v - u).max()


@pytest.mark.parametrize(("name", "binary"), [("a.vtk", False), ("a.vtk", True), ("a.vtu", True)])
@pytest.mark.parametrize("share", [0.1, 0.6, 0.9])
def test_a_file_that_is_cut_short_is_refused(pv, name, binary, share):
    with_values(examples(pv)["tetrahedra"]).save(name, binary=binary)
    whole = Path(name).read_bytes()
    Path(name).write_bytes(whole[: int(share * len(whole))])
    assert "damaged" in refusal(name)


def test_a_cell_with_a_node_that_is_missing_is_refused():
    meshio.Mesh(POINTS, [("triangle", TRIANGLES + 10**6)]).write("a.vtk")
    assert "nodes that are missing" in refusal("a.vtk")


def test_a_series_of_legacy_files(pv):
    for time in (1, 3):
        with_values(examples(pv)["surface"], time).save(f"a{time}.vtk", binary=False)
    files = [{"name": f"a{time}.vtk", "time": time} for time in (1, 3)]
    Path("a.vtk.series").write_text(json.dumps({"file-series-version": "1.0", "files": files}))
    converted("a.vtk.series")
    assert list(read_vtkhdf("in.h5")) == [1, 3]
    assert_close(np.diff(load("VTKHDF/CellData/p_mean", "in.h5").reshape(2, -1).T), [[2]] * 32)


def test_the_output_may_not_have_the_extension_of_another_format(pv):
    with_values(examples(pv)["image"]).save("a.vti")
    np.save("a.npy", FLAT)
    for source, output in (("a.vti", "b.vtu"), ("a.vti", "b.pvd"), ("a.npy", "b.vtkhdf")):
        with pytest.raises(InputError, match="another format's extension"):
            convert(Path(source), Path(output))


def test_without_pyvista_the_message_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyvista", None)
    Path("a.vtk").touch()
    assert "pip install '.[mesh]'" in refusal("a.vtk")


LAYER = np.r_[POINTS, POINTS + [0, 0, 0.1]]
TYPES = {"left": "patch", "right": "patch", "low": "wall", "high": "symmetryPlane"}
TYPES |= {"back": "empty", "front": "empty"}


def patch_of(corners):
    for name, axis, level in (("left", 0, 0), ("right", 0, 1), ("low", 1, 0), ("high", 1, 1)):
        if (corners[:, axis] == level).all():
            return name
    return "back" if (corners[:, 2] <= 0).all() else "front"


def cell_velocities(path="out.h5"):
    return [values_and_positions(data, "U")[0] for data in read_vtkhdf(path).values()]


def merged_in_pairs(quads):
    """Hexagons, each of two quadrilaterals that are neighbours along y."""
    return [[a[0], a[1], a[2], b[2], b[3], a[3]] for a, b in zip(quads[::2], quads[1::2])]


@pytest.mark.parametrize("cells", [QUADS, merged_in_pairs(QUADS)], ids=["hexahedra", "polyhedra"])
def test_the_walls_of_a_case_are_closed_and_its_patches_open(pv, cells):
    flows = {0: np.tile([2.0, 0, 0], (len(cells), 1)), 0.5: np.tile([2, 0.5, 0], (len(cells), 1))}
    write_case("case", LAYER, cells, patch_of, TYPES, flows)
    converted("case")
    assert "high=wall,left=open,low=wall,right=open  [" in project("--vtk a.pvd")["text"]
    along, slanted = cell_velocities()
    assert_close(along, flows[0], 1e-6)
    volumes = pv.wrap(read_series("a.pvd")[0]).compute_cell_sizes()["Volume"]
    assert_close(volumes.sum(), 0.1, 1e-6)
    assert np.abs(slanted - flows[0.5]).max() > 0.2
    assert "high=wall,left=open,low=wall" in project("", source="a.pvd", output="b.pvd")["text"]
    project("--bc low=open,high=open")
    assert_close(cell_velocities()[1], flows[0.5], 1e-6)


def test_only_the_initial_conditions_may_be_unreadable():
    flows = {time: np.tile([time, 0, 0], (len(QUADS), 1)) for time in (0, 1, 2)}
    write_case("case", LAYER, QUADS, patch_of, TYPES, flows)
    text = Path("case/0/U").read_text() + '#includeEtc "caseDicts/setConstraintTypes"\n'
    Path("case/0/U").write_text(text)
    assert "Skipped time 0" in converted("case")
    assert_close(cell_velocities("in.h5"), [flows[1], flows[2]], 0)
    Path("case/2/U").write_text(text)
    assert "2/U: Unsupported directive" in refusal("case")


def test_cyclic_patches_are_periodic():
    types = TYPES | {"left": "cyclic", "right": "cyclic"}
    flat, _, quads = square(8, jitter=0)
    layer = np.r_[np.c_[flat, np.zeros(len(flat))], np.c_[flat, np.full(len(flat), 0.1)]]
    x = flat[quads].mean(axis=1)[:, 0]
    # Between walls, a periodic flow along x can keep only its mean. Open ends would allow the rest.
    write_case("case", layer, quads, patch_of, types, {0: np.c_[1 + x, 0 * x, 0 * x]})
    converted("case")
    assert "left=periodic,low=wall,right=periodic" in project("")["text"]
    assert_close(cell_velocities()[0], np.tile([1.5, 0, 0], (len(x), 1)), 1e-5)


def test_an_axisymmetric_flow_passes_through_a_wedge_unless_it_has_swirl():
    flat, _, quads = square(8, jitter=0)
    x, r, half = flat[:, 0], 1 + flat[:, 1], 0.04
    points = np.r_[np.c_[x, r, -half * r], np.c_[x, r, half * r]]
    centres = flat[quads].mean(axis=1) + [0, 1]
    u = np.c_[-2 * centres[:, 0], centres[:, 1], 0 * centres[:, 0]]
    types = dict.fromkeys(TYPES, "patch") | {"back": "wedge", "front": "wedge"}
    write_case("case", points, quads, lambda at: patch_of(at - [0, 1, 0]), types, {0: u})
    converted("case")
    project("")
    assert_close(cell_velocities()[0], u, 5e-3)
    write_case("case", points, quads, lambda at: patch_of(at - [0, 1, 0]), types, {1: u + 0.01})
    converted("case")
    assert "'wedge with swirl'" in support.refusal("in.h5")


def test_what_cannot_be_honoured_in_a_case_is_refused_by_name():
    u = {0: np.tile([1.0, 0, 0], (len(QUADS), 1))}
    write_case("case", LAYER, QUADS, patch_of, TYPES | {"left": "wall", "right": "overset"}, u)
    converted("case")
    assert "side 'left' is of the type 'wall that U crosses'" in support.refusal("in.h5")
    assert "of the type 'overset'" in support.refusal("in.h5 --bc left=open")
    project("--bc left=open,right=open")
    assert_close(cell_velocities()[0], u[0], 1e-6)

    Path("case/processor0/3").mkdir(parents=True)
    assert "reconstructPar" in refusal("case")

    flat, _, quads = square(4, jitter=0)
    layer = np.r_[np.c_[flat, 0 * flat[:, 0]], np.c_[flat, 0 * flat[:, 0] + 0.1]]
    write_case("baffle", layer, quads, patch_of, TYPES, u, lambda at: (at[:, 0] == 0.5).all())
    assert "as on a baffle" in refusal("baffle")


def test_polygons_are_exported_as_they_came(pv):
    polygons = pv.PolyData.from_irregular_faces(POINTS, merged_in_pairs(QUADS))
    polygons.cell_data["U"] = np.tile([1.0, 2, 0], (8, 1))
    polygons.save("a.vtp")
    converted("a.vtp")
    project("--vtk out.pvd")
    export = pv.wrap(read_series("out.pvd")[0])
    assert list(export.celltypes) == [pv.CellType.POLYGON] * 8
    assert_close(export.cells, polygons.faces, 0)
    assert_close(export["velocity"], polygons["U"], 1e-9)
