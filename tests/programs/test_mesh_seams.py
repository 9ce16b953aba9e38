"""Periodic sides and cuts on meshes, against dense solves and closed forms."""

import meshio
import numpy as np
import pytest
from mesh_support import cell_balance, geometry, node_balance, node_weights, square
from polytope_support import report_of, stream, tree, voronoi
from support import assert_close, least_change, load, noise, project, save

ARRAYS = "--field u --points points --cells cells"


def tile(n):
    """A jittered unit square whose opposite sides match."""
    points, triangles, quads = square(n, 0)
    shifts = np.random.default_rng(0).uniform(-0.2, 0.2, (n, n, 2))
    i, j = (n * points.T).round().astype(int) % n
    return points + shifts[i, j] * (points % 1 != 0) / n, triangles, quads


POINTS, TRIANGLES, QUADS = tile(6)


def on_torus(points):
    """For each node of the unit square, its number once opposite sides are one."""
    return np.unique(points.round(9) % 1, axis=0, return_inverse=True)[1].ravel()


def nearest_periodic(u):
    same = on_torus(POINTS)
    if len(u) == len(TRIANGLES):
        return least_change(
            u,
            lambda v: np.bincount(same, cell_balance(POINTS, TRIANGLES, v)),
            geometry(POINTS, TRIANGLES)[0][:, None],
        )
    means = np.stack([np.bincount(same, c) / np.bincount(same) for c in u.T], axis=1)
    return least_change(
        means,
        lambda v: np.bincount(same, node_balance(POINTS, TRIANGLES, v[same])),
        np.bincount(same, node_weights(POINTS, TRIANGLES))[:, None],
    )[same]


@pytest.mark.parametrize("ranks", [1, pytest.param(3, marks=pytest.mark.slow)])
@pytest.mark.parametrize("count", [len(POINTS), len(TRIANGLES)])
def test_a_torus_against_a_dense_solve(count, ranks):
    u = noise(count, 2)
    save(points=POINTS, cells=TRIANGLES, u=u)
    project(f"{ARRAYS} --bc periodic --norm volume", ranks)
    assert_close(load(), nearest_periodic(u), 1e-8)


@pytest.mark.parametrize("count", [len(POINTS), len(TRIANGLES)])
def test_tags_pair_up_on_a_slanted_mesh_with_rounded_coordinates(batch, count):
    # A linear map of the mesh and the field takes balances to balances. This one keeps lengths.
    turn = np.array([[0.8, 0.6], [-0.6, 0.8]])
    points = np.char.mod("%.6g", np.pi * POINTS @ turn + [20, 3]).astype(float)
    rim = [np.flatnonzero(POINTS[:, a] == end) for a in (0, 1) for end in (0, 1)]
    lines = np.concatenate([np.c_[nodes[:-1], nodes[1:]] for nodes in rim])
    # One pair of sides has a tag each, and the other shares one.
    tags = [np.zeros(len(TRIANGLES), int), np.repeat([1, 2, 3, 3], 6)]
    cells = [("triangle", TRIANGLES), ("line", lines)]
    meshio.write("m.xdmf", meshio.Mesh(points, cells, cell_data={"gmsh:physical": tags}))
    u = noise(count, 2)
    save(u=u @ turn)
    report_of(batch, "--field u --mesh m.xdmf --bc 1=periodic,2=periodic,3=periodic --norm volume")
    assert_close(load(), nearest_periodic(u) @ turn, 2e-3)


@pytest.mark.parametrize("on_nodes", [True, False])
def test_the_result_does_not_depend_on_where_the_period_starts(batch, on_nodes):
    points, _, quads = square(8, 0)
    points[:, 1] **= 2
    rows = noise(8, 9 if on_nodes else 8, 2)
    results = []
    for shift in (0, 3):
        u = np.roll(rows, shift, axis=0)
        save(points=points, cells=quads, u=(np.r_[u, u[:1]] if on_nodes else u).reshape(-1, 2))
        report_of(batch, f"{ARRAYS} --bc x=periodic,y=noslip")
        results.append(np.roll(load().reshape(-1, *rows.shape[1:])[:8], -shift, axis=0))
    assert_close(*results, 1e-8)


@pytest.mark.parametrize(
    "make, on_nodes",
    [
        (lambda n: voronoi(3 * n, periodic=True), False),
        (lambda n: voronoi(3 * n, periodic=True), True),
        pytest.param(lambda n: tree(n, 3, splits=()), True, marks=pytest.mark.slow),
        pytest.param(lambda n: tree(n, 3, splits=()), False, marks=pytest.mark.slow),
        pytest.param(lambda n: voronoi(n, 3, periodic=True), False, marks=pytest.mark.slow),
    ],
)
def test_a_flow_along_a_periodic_channel_stays(batch, make, on_nodes):
    errors = []
    for mesh in map(make, (5, 10)):
        u = stream(mesh.points if on_nodes else mesh.centres)
        mesh.points = (mesh.points + 1e-7 * noise(*mesh.points.shape)).astype("f4")
        is_ragged = mesh.points[:, 0].max() > 1.001
        walls = "y=wall,z=wall" if u.shape[1] == 3 else "y=wall"
        report = report_of(batch, f"{mesh.save(u=u)} --bc periodic,{walls}")
        errors.append(np.sqrt(np.mean((load() - u) ** 2)))
        assert is_ragged or report["flux"]["x+"]["after"] == pytest.approx(1, 0.01)
    assert errors[1] < min(errors[0] / 1.8, 0.01 if u.shape[1] == 2 else 0.05)


def test_potentials_on_a_torus(batch):
    points, cells, _ = tile(24)
    x, y = 2 * np.pi * points.T
    psi = np.sin(x + 1) * np.sin(y + 2) / (2 * np.pi)
    on = "--points points --cells cells --bc periodic"
    slopes = (geometry(points, cells)[1] * psi[cells, None]).sum(axis=1)
    flow = slopes[:, ::-1] * [1, -1]
    with_mean = psi + points @ [-0.5, 2]
    save(points=points, cells=cells, psi=with_mean, omega=8 * np.pi**2 * psi + 3, u=flow + [2, 0.5])
    report = report_of(batch, f"--field psi {on}", "reconstruct_curl")
    assert_close(load("velocity"), flow + [2, 0.5], 1e-12)
    assert report["divergence"]["after"] < 1e-13
    assert (
        "mean vorticity"
        in report_of(batch, f"--field omega --vorticity {on}", "reconstruct_curl")["text"]
    )
    assert_close(load("velocity"), flow, 0.1)
    report_of(batch, f"--field u {on} --name parts", "decompose_field")
    assert_close(load("parts/solenoidal"), flow, 1e-8)
    assert_close(load("parts/harmonic"), 0 * flow + [2, 0.5], 1e-8)
    assert np.ptp(load("parts/psi") - psi) < 1e-8
    assert np.ptp(load("parts/streamfunction") - with_mean) < 1e-8


def test_the_checkers_and_enforce_values_see_across_the_period(batch):
    points, cells, _ = tile(30)
    x, y = points.T
    wave = np.sin(2 * np.pi * x + 1) * np.sin(np.pi * y)
    save(
        points=points, cells=cells, flow=stream(points), drift=points * [1, -1], u=wave, ramp=x + y
    )
    on = "--points points --cells cells --bc x=periodic"
    report_of(batch, f"--velocity flow {on}", "check_mass")
    report_of(batch, f"--field drift {on}")
    project("", source="out.h5", program="check_mass")
    report_of(batch, f"--velocity drift {on}", "check_mass", 1)
    report_of(batch, f"--field u {on} --equation u_xx+4*pi^2*u --boundary 0", "check_pde")
    report_of(batch, f"--field ramp {on} --boundary y", "enforce_values")
    result = load("ramp")
    assert_close(result[x == 0], result[x == 1])
    assert_close(result[y % 1 == 0], y[y % 1 == 0])


def test_sides_that_do_not_match_are_refused(batch):
    points = POINTS + [0, 1e-3] * (np.arange(49) == 45)[:, None]
    save(points=points, cells=TRIANGLES, u=noise(49, 2))
    assert "no translation" in report_of(batch, f"{ARRAYS} --bc x=periodic", code=2)["text"]
    points, cells, _ = tile(2)
    save(points=points, cells=cells, u=noise(9, 2))
    assert "three cells" in report_of(batch, f"{ARRAYS} --bc x=periodic", code=2)["text"]


@pytest.mark.parametrize("sides", ["", "--bc wall", "--bc x=periodic,y=noslip"])
@pytest.mark.parametrize("on_nodes", [True, False])
def test_cells_with_nodes_of_their_own_are_joined(batch, on_nodes, sides):
    u = noise(len(POINTS) if on_nodes else len(QUADS), 2)
    spread = QUADS.ravel() if on_nodes else slice(None)
    save(points=POINTS, cells=QUADS, u=u)
    report_of(batch, f"{ARRAYS} {sides}")
    whole = load()
    save(points=POINTS[QUADS.ravel()], cells=np.arange(QUADS.size).reshape(-1, 4), u=u[spread])
    assert "has been joined" in report_of(batch, f"{ARRAYS} {sides}")["text"]
    assert_close(load(), whole[spread], 1e-8)


@pytest.mark.parametrize(
    "sides, is_wall",
    [
        ("y=wall", False),
        ("y=wall,other=wall", True),
        ("y=wall,cuts=wall", True),
        ("wall,x=open,cuts=open", False),
    ],
)
def test_a_slit_is_joined_unless_it_is_a_wall(batch, sides, is_wall):
    points, _, cells = square(8, 0)
    x, y = points.T
    slit = np.flatnonzero((x == 0.5) & (y < 0.7))
    copies = np.arange(len(points))
    copies[slit] = len(points) + np.arange(len(slit))
    centres = points[cells].mean(axis=1)
    u = np.tile([1.0, 0], (64, 1))
    cells = np.where(centres[:, :1] > 0.5, copies[cells], cells)
    save(points=np.r_[points, points[slit]], cells=cells, u=u)
    report_of(batch, f"{ARRAYS} --bc {sides}")
    beside = (np.abs(centres[:, 0] - 0.5) < 0.1) & (centres[:, 1] < 0.5)
    if is_wall:
        assert np.abs(load()[beside, 0]).max() < 0.2
    else:
        assert_close(load(), u, 1e-9)


def test_very_thin_cells_are_no_cut(batch):
    points, _, cells = square(8, 0)
    points = (2 * points - 1) * 10 ** (9 * np.abs(2 * points - 1) - 7)
    save(points=points, cells=cells, u=np.ones((81, 2)))
    assert "cut" not in report_of(batch, ARRAYS)["text"]
