"""Polygons, polyhedra and hanging nodes, against closed forms."""

from pathlib import Path

import meshio
import numpy as np
import pytest
from mesh_support import square
from polytope_support import Cells, gradient, report_of, stream, tree, voronoi, vortex
from support import assert_close, load, noise, project, save
from vtk_support import read_series, values_and_positions

slow = pytest.mark.slow


def chevrons(n):
    """Concave hexagons in a box whose sides along x zigzag."""
    i, j = np.indices((n + 1, 2 * n + 1)).reshape(2, -1)
    points = np.c_[(i + 0.8 * (j % 2)) / n, j / (2 * n)]
    first = np.flatnonzero((i < n) & (j % 2 == 0) & (j < 2 * n))[:, None]
    cells = first + np.r_[2 * n + 1 + np.arange(3), 2, 1, 0]
    return Cells(
        points, cells.tolist(), points[first[:, 0]] + [0.9 / n, 0.5 / n], np.full(n * n, n**-2.0)
    )


MESHES = {
    "voronoi": lambda: voronoi(8),
    "concave": lambda: chevrons(6),
    "quadtree": lambda: tree(6, splits=(2, 2)),
    "polyhedra": lambda: voronoi(4, 3),
    "octree": lambda: tree(3, 3),
    "loose octree": lambda: tree(3, 3, splits=(3, 2), share_nodes=False),
}
NAMES = [pytest.param(name, marks=slow) if name == "loose octree" else name for name in MESHES]


@pytest.mark.parametrize("name", NAMES)
def test_a_linear_flow_has_exactly_its_divergence(batch, name):
    mesh = MESHES[name]()
    matrix = noise(*2 * [mesh.points.shape[1]])
    u = mesh.centres @ matrix + 3
    options = mesh.save(u=u, s=np.full(len(u), np.trace(matrix)))
    report = report_of(batch, f"{options} --source s")
    assert_close(load(), u, 1e-8)
    assert ("hanging nodes" in report["text"]) == ("tree" in name)


def test_the_projection_is_orthogonal_with_one_balance_for_each_cell(batch):
    mesh = voronoi(4)
    options = mesh.save(u=np.eye(32).reshape(32, 16, 2))
    report_of(batch, f"{options} --axes n,p,c --bc wall --norm volume")
    matrix = load().reshape(32, 32)
    weighted = matrix * np.repeat(mesh.volumes, 2)
    assert_close(weighted, weighted.T, 1e-10)
    assert_close(matrix @ matrix, matrix, 1e-8)
    assert np.trace(matrix) == pytest.approx(32 - 15)


@pytest.mark.parametrize(
    "make, sizes",
    [
        (voronoi, (12, 24)),
        (tree, (12, 24)),
        pytest.param(lambda n: voronoi(n, 3), (5, 10), marks=slow),
        pytest.param(lambda n: tree(n, 3, splits=(2, 2)), (4, 8), marks=slow),
    ],
)
def test_a_flow_stays_and_a_gradient_and_noise_go(batch, make, sizes):
    errors = []
    for mesh in map(make, sizes):
        flow = vortex(mesh.centres)
        added = [0 * flow, gradient(mesh.centres), noise(*flow.shape)]
        options = mesh.save(u=flow + added)
        report_of(batch, f"{options} --axes n,p,c --bc wall --norm volume")
        errors.append(
            [mesh.size(v - flow) / mesh.size(u) for v, u in zip(load(), [flow, *added[1:]])]
        )
    coarse, fine = np.array(errors)
    assert fine[0] < min(coarse[0] / 3, 0.01) and fine[1] < min(coarse[1] / 1.7, 0.08)
    assert fine[2] < 1.06 * np.sqrt(1 - 1 / flow.shape[1])


@pytest.mark.parametrize("name", ["voronoi", "quadtree", "polyhedra", "octree"])
def test_what_flows_in_flows_out(batch, name):
    mesh = MESHES[name]()
    u = np.zeros_like(mesh.centres)
    u[:, 0] = np.where(mesh.centres[:, 0] < 0.5, 1, 1.2)
    flux = report_of(batch, f"{mesh.save(u=u)} --bc wall,x-=fixed,x+=open")["flux"]
    assert_close([flux["x-"]["after"], flux["x+"]["after"]], [-1, 1], 1e-8)
    assert_close(load()[:, 0].mean(), 1, 0.03)


@slow
@pytest.mark.parametrize("make", [lambda: voronoi(20), lambda: tree(5, 3)])
def test_three_ranks_give_the_same(batch, make):
    mesh = make()
    u = stream(mesh.centres) + 0.1 * noise(*mesh.centres.shape)
    options = f"{mesh.save(u=u)} --bc noslip,x=fixed --balance"
    report_of(batch, options)
    alone = load()
    project(options, 3)
    assert_close(load(), alone, 1e-6)


def test_warped_faces_leave_a_uniform_flow_and_the_volume(batch):
    mesh = voronoi(4, 3)
    inner = (np.abs(mesh.points - 0.5) < 0.45).all(axis=1, keepdims=True)
    mesh.points = (mesh.points + 0.01 * inner * noise(*mesh.points.shape)).astype("f4")
    u = np.tile([1.0, 0, 0], (64, 1))
    options = mesh.save(u=u, s=np.ones(64))
    report_of(batch, f"{options} --bc wall,x=open")
    assert_close(load(), u, 1e-6)
    report_of(batch, "--density s --mesh mesh.vtkhdf --mass 2", "enforce_mass")
    assert_close(load("s"), np.full(64, 2), 1e-6)


def test_one_layer_of_polygonal_prisms_is_2d(batch):
    flat = voronoi(6)
    u, count = noise(36, 3), len(flat.points)
    report_of(batch, f"{flat.save(u=u[:, :2])} --bc wall")
    expected = np.c_[load(), u[:, 2]]
    points = np.concatenate([np.insert(flat.points, 2, z, axis=1) for z in (0, 0.1)])
    prisms = [
        [ring, [k + count for k in ring]]
        + [[a, b, b + count, a + count] for a, b in zip(ring, np.roll(ring, 1).tolist())]
        for ring in flat.cells
    ]
    # VTK has types of its own for some prisms.
    prisms = [c[0] + c[1] if k % 2 and len(c[0]) in (4, 5, 6) else c for k, c in enumerate(prisms)]
    report_of(batch, f"{Cells(points, prisms, None, None).save(u=u)} --bc wall")
    assert_close(load(), expected, 1e-8)


def test_polyhedra_in_xdmf(batch):
    mesh = voronoi(3, 3)
    report_of(batch, f"{mesh.save(u=noise(27, 3))} --bc wall")
    expected = load()
    numbers = [n for c in mesh.cells for n in (16, len(c), *[k for f in c for k in (len(f), *f)])]
    Path("mesh.xdmf").write_text(
        f"""<Xdmf Version="3.0"><Domain><Grid>
        <Geometry GeometryType="XYZ"><DataItem Format="XML" Dimensions="{len(mesh.points)} 3">
        {" ".join(map(str, mesh.points.ravel()))}</DataItem></Geometry>
        <Topology TopologyType="Mixed"><DataItem Format="XML" Dimensions="{len(numbers)}">
        {" ".join(map(str, numbers))}</DataItem></Topology></Grid></Domain></Xdmf>"""
    )
    report_of(batch, "--field u --mesh mesh.xdmf --bc wall")
    assert_close(load(), expected, 1e-8)


@pytest.mark.parametrize("make", [voronoi, tree, chevrons])
def test_values_on_the_nodes_of_polygons(batch, make):
    mesh = make(12)
    u = mesh.points @ [[1, 2], [3, -1]]
    report_of(batch, f"{mesh.save(u=u)} --location nodes")
    assert_close(load(), u, 1e-9)
    report_of(batch, f"{mesh.save(u=mesh.points, s=np.full(len(u), 2.0))} --source s")
    assert_close(load(), mesh.points, 1e-9)


def test_hanging_nodes_on_a_curve_are_joined(batch):
    mesh = tree(4, 3)
    x, y, z = mesh.points.T
    mesh.points = np.c_[x + 0.1 * np.sin(3 * y) * np.sin(np.pi * x), y, z]
    u = np.tile([0.0, 1, 0], (len(mesh.cells), 1))
    report = report_of(batch, f"{mesh.save(u=u)} --bc wall,y=open")
    assert sorted(report["flux"]) == ["x+", "x-", "y+", "y-", "z+", "z-"]
    assert_close(load(), u, 1e-8)


@pytest.mark.parametrize("dimension", [2, 3])
def test_hanging_nodes_among_very_thin_cells(batch, dimension):
    mesh = tree(12 // dimension, dimension)
    mesh.points[:, 1] *= 1e-3
    u = np.tile(np.eye(dimension)[0], (len(mesh.cells), 1))
    assert "other" not in report_of(batch, f"{mesh.save(u=u)} --bc wall,x=open")["flux"]
    assert_close(load(), u, 1e-8)


def test_tags_and_the_export_follow_the_hanging_nodes(batch):
    mesh = tree(4, 3)
    cells = np.array(mesh.cells)
    inlet = cells[mesh.points[cells[:, 0], 1] == 0][:, [0, 1, 5, 4]]
    tags = {"gmsh:physical": [np.zeros(len(cells), int), np.full(len(inlet), 7)]}
    blocks = [("hexahedron", cells), ("quad", inlet)]
    meshio.write("mesh.vtu", meshio.Mesh(mesh.points, blocks, cell_data=tags))
    save(u=np.tile([0.0, 1, 0], (len(cells), 1)))
    flux = report_of(batch, "--field u --mesh mesh.vtu --bc 7=fixed --vtk a.pvd")["flux"]
    assert "y-" not in flux and flux["7"]["after"] == pytest.approx(-1)
    (grid,) = read_series("a.pvd").values()
    assert grid.GetNumberOfPoints() == len(mesh.points)
    assert_close(values_and_positions(grid, "velocity")[0], load(), 0)


@slow
def test_the_other_programs(batch):
    mesh = voronoi(24)
    x, y = np.pi * mesh.points.T
    flow, slope = vortex(mesh.centres), gradient(mesh.centres)
    heat = np.exp(mesh.centres[:, 0]) * np.sin(mesh.centres[:, 1])
    psi = np.sin(x) * np.sin(y) / np.pi
    arrays = {"u": flow + slope, "flow": flow, "psi": psi, "omega": 2 * np.pi**2 * psi}
    on = mesh.save(**arrays, heat=heat).removeprefix("--field u")
    for options in ("--field psi", "--field omega --vorticity --bc wall"):
        report_of(batch, f"{options} {on}", "reconstruct_curl")
        assert mesh.size(load("velocity") - flow) < 0.03
    report_of(batch, f"--field u {on} --bc wall --name parts", "decompose_field")
    for name, expected in [("solenoidal", flow), ("irrotational", slope), ("harmonic", 0)]:
        assert mesh.size(load(f"parts/{name}") - expected) < 0.03
    assert_close(load("parts/streamfunction"), psi, 0.01)
    report_of(batch, f"--velocity flow {on} --bc wall", "check_mass")
    report_of(batch, f"--velocity u {on} --bc wall", "check_mass", 1)
    report_of(batch, f"--field heat {on} --equation u_xx+u_yy", "check_pde")
    report_of(batch, f"--field heat {on} --equation u_xx-u_yy", "check_pde", 1)
    report_of(batch, f"--density heat {on} --mass 2", "enforce_mass")
    assert mesh.volumes @ load("heat") == pytest.approx(2)


def test_refusals(batch):
    def refusal(mesh, values):
        options = mesh.save(u=noise(values, mesh.points.shape[1]))
        return report_of(batch, options, code=2)["text"]

    mesh = voronoi(3, 3)
    assert "polyhedra, which need values on cells" in refusal(mesh, len(mesh.points))
    mesh.cells[5].pop()
    assert "polyhedron 5 do not form one closed surface" in refusal(mesh, 27)
    mesh = tree(3, 3)
    assert "hanging nodes" in refusal(mesh, len(mesh.points))


@pytest.mark.parametrize("bulge", [0, 0.1])
def test_blocks_that_do_not_conform_are_refused(batch, bulge):
    (left, _, coarse), (right, _, fine) = square(5), square(7)
    points = np.r_[left, right + [1, 0]]
    points[:, 0] += bulge * np.sin(3 * points[:, 1])
    save(points=points, cells=np.r_[coarse, fine + len(left)], u=noise(74, 2))
    options = "--field u --points points --cells cells --bc wall"
    assert "do not conform" in report_of(batch, options, code=2)["text"]
    assert report_of(batch, f"{options},cuts=wall")["flux"]["cuts"]["after"] == 0
