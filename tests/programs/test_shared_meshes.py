"""Ranks that each hold a part of a mesh give what one rank gives with the whole.

The meshes are long, so that no rank's layers of overlap reach the far end, and shuffled, so that a
rank's part of the mesh is not its slab of the field.
"""

import h5py
import numpy as np
import pytest
from mesh_support import extruded, node_balance, square
from polytope_support import tree, voronoi
from support import assert_close, load, noise, project, refusal, save
from vtk_support import read_series, values_and_positions

slow = pytest.mark.slow
RANKS = 3
TABLE = "--field u --axes p,c --points points --cells cells"
OF_THE_RUN = {"text", "file", "seconds", "ranks", "iterations", "solver", "memory"}
CHANNEL = "--bc noslip,x-=fixed,x+=open"


def strip(quads=False):
    """Points and cells that are 30 × 30 in number, and three times as long as wide."""
    points, triangles, squares = square(30)
    on_sides = (points % 1 == 0).any(axis=1)
    points[on_sides] = square(30, jitter=0)[0][on_sides]  # Opposite sides then match.
    return points * [3, 1], squares if quads else triangles


def with_hole():
    points, cells = strip()
    return points, cells[np.hypot(*(points[cells].mean(axis=1) - [1, 0.5]).T) > 0.2]


def cut_in_two():
    """The cells on the right have nodes of their own, and are turned round."""
    points, cells = strip(quads=True)
    right = np.arange(len(cells)) >= 14 * 30
    cells[right] = cells[right, ::-1] + len(points)
    return np.r_[points, points], cells


def with_a_fold():
    """A patch of cells is inside out. It lies where two ranks meet."""
    points, cells = strip()
    inside = np.abs((points - [1, 0.5]) / [3, 1]).max(axis=1) < 0.08
    points[inside, 0] = 2 - points[inside, 0]
    return points, cells


def polygons(mesh):
    width = max(map(len, mesh.cells))
    return mesh.points, np.array([[*cell, *[-1] * (width - len(cell))] for cell in mesh.cells])


def duct():
    lattice = np.indices((31, 7, 7)).reshape(3, -1).T
    inner = (lattice > 0) & (lattice < [30, 6, 6])
    corners = np.flatnonzero((lattice < [30, 6, 6]).all(axis=1))[:, None]
    cells = corners + np.add.outer([0, 1], [0, 49, 56, 7]).ravel()
    return (lattice + 0.05 * noise(*lattice.shape) * inner) / 6, cells


def flow(places):
    x, y = places.T[:2]
    u = 0.02 * noise(*places.shape)
    u[:, 0] += 4 * y * (1 - y) + 0.2 * np.sin(2 * np.pi * x / 3)
    return u


def write(points, cells, location="nodes", **arrays):
    """Returns the places of the values."""
    random = np.random.default_rng(0)
    order = random.permutation(len(points))
    cells = random.permutation(np.r_[np.argsort(order), -1][cells])
    points = points[order]
    is_node = (cells >= 0)[..., None]
    centres = (points[cells] * is_node).sum(axis=1) / is_node.sum(axis=1)
    places = points if location == "nodes" else centres
    arrays = {name: make(places) for name, make in {"u": flow, **arrays}.items()}
    save(points=points, cells=cells, **arrays)
    return places


def datasets(path):
    found = {}
    with h5py.File(path) as file:
        file.visititems(
            lambda name, item: found.update({name: item[()]}) if hasattr(item, "shape") else None
        )
    return found


def assert_same_report(one, many, key=""):
    """Figures at the level of the solver's tolerance differ, and so does where they peak."""
    if isinstance(one, dict):
        is_rounding = isinstance(one.get("value"), float) and abs(one["value"]) < 1e-7
        for name in one.keys() - OF_THE_RUN:
            if not (is_rounding and name != "value") and "megabytes" not in name:
                assert_same_report(one[name], many[name], f"{key}.{name}")
    elif isinstance(one, list):
        assert len(one) == len(many), key
        for a, b in zip(one, many):
            assert_same_report(a, b, key)
    else:
        assert many == (pytest.approx(one, 1e-5, 1e-7) if isinstance(one, float) else one), key


def assert_ranks_agree(options, program="project_divfree", code=0):
    one = project(options, 1, output="one.h5", program=program, code=code)
    many = project(options, RANKS, output="many.h5", program=program, code=code)
    assert_same_report(one, many)
    if not program.startswith("check"):
        theirs = datasets("many.h5")
        for name, values in datasets("one.h5").items():
            if values.dtype.kind == "f":
                # In a closed domain the potential has null vectors, along which rounding grows.
                assert_close(theirs[name], values, 1e-4 if name == "phi" else 2e-7)
    return many


CASES = {
    "hole": (with_hole, "nodes", CHANNEL),
    "slip": (with_hole, "nodes", "--bc wall,x=open"),
    "cells": (with_hole, "centres", CHANNEL),
    "periodic": (strip, "nodes", "--bc noslip,x=periodic"),
    "torus": (lambda: strip(quads=True), "centres", "--bc periodic"),
    "cut": (cut_in_two, "nodes", CHANNEL),
    "fold": (with_a_fold, "nodes", "--bc wall,x=open"),
    "pipe": (strip, "nodes", "--geometry axisymmetric --radial y --bc x-=fixed,y+=noslip"),
    "voronoi": (lambda: polygons(voronoi(26)), "centres", CHANNEL),
    "quadtree": (lambda: polygons(tree(20)), "centres", CHANNEL),
    "duct": (duct, "nodes", CHANNEL),
    "layer": (lambda: extruded(*strip(quads=True), 2, 0.1)[:2], "nodes", CHANNEL),
}


def cases(quick, others):
    return [*quick.split(), *(pytest.param(name, marks=slow) for name in others.split())]


def prepare(name, **arrays):
    make, location, options = CASES[name]
    write(*make(), location, **arrays)
    return f"{TABLE} {options}"


@pytest.mark.parametrize(
    "name", cases("hole voronoi", "slip cells periodic torus cut fold pipe quadtree duct layer")
)
def test_a_projection_and_its_export(name):
    options = prepare(name, truth=lambda x: flow(x) + 0.01 * np.cos(x))
    assert_ranks_agree(f"{options} --reference truth --vtk v.pvd")
    shown, _ = values_and_positions(read_series("v.pvd")[0], "velocity")
    if CASES[name][1] == "centres":
        assert_close(shown[:, :2], load(path="many.h5"))
    else:
        rows = {tuple(row) for row in load(path="many.h5")[:, :2].round(9)}
        assert {tuple(row) for row in shown[:, :2].round(9)} <= rows


@pytest.mark.parametrize(
    ("make", "ranks"), [(strip, 1), pytest.param(strip, 3, marks=slow), (duct, 1)]
)
def test_a_cell_with_a_wrong_node_is_refused(make, ranks):
    points, cells = make()
    cells[400, 1] = far = np.linalg.norm(
        points - [2.5, 0.5, 0.5][: points.shape[1]], axis=1
    ).argmin()
    save(points=points, cells=cells, u=flow(points))
    words = f"cell 400 of the mesh overlaps others: it has node {far},"
    assert words in refusal(f"in.h5 {TABLE} -o out.h5", ranks)


@pytest.mark.parametrize("padding", [0, -1])
def test_a_padded_table_may_count_from_one(padding):
    points, cells = polygons(voronoi(6))
    u = noise(len(cells), 2)
    for name, table in {"a.h5": cells, "b.h5": np.where(cells < 0, padding, cells + 1)}.items():
        save(points=points, cells=table, u=u)
        project(TABLE, output=name)
    assert_close(load(path="b.h5"), load(path="a.h5"))


def test_cells_that_are_inside_out_are_counted():
    points, cells = with_a_fold()
    signs = [
        np.sign(np.linalg.det(p[cells[:, 1:]] - p[cells[:, :1]])) for p in (points, strip()[0])
    ]
    inverted = np.flatnonzero(signs[0] != signs[1])
    save(points=points, cells=cells, u=flow(points))
    words = f"{len(inverted)} of {len(cells)}, from cell {inverted[0]} on"
    assert words in " ".join(project(TABLE)["notes"])


@slow
@pytest.mark.parametrize("name", ["hole", "torus", "pipe", "voronoi"])
def test_a_decomposition(name):
    options = prepare(name).replace("fixed", "open").replace("noslip", "wall")
    assert_ranks_agree(options, "decompose_field")


@slow
@pytest.mark.parametrize("name", ["hole", "periodic", "voronoi"])
def test_the_checks(name):
    options = prepare(name)
    assert_ranks_agree(options.replace("--field", "--velocity") + " --tol 10", "check_mass")
    conditions = "--boundary 0 --tol 1e6" + (" --neumann 0" if name == "hole" else "")
    assert_ranks_agree(f"{options} --equation u_xx+v_y {conditions}", "check_pde")


@slow
def test_prescribed_values_slopes_and_symmetry():
    points, _, quads = square(30, jitter=0)
    write(points * [3, 1] + [0, 0.1] * np.sin(np.pi * points), quads)
    options = f"{TABLE} --bc x-=fixed --boundary y,0"
    assert_ranks_agree(f"{options} --neumann 0", "enforce_values")
    write(points * [3, 1], quads)
    assert_ranks_agree(f"{options} --symmetry x", "enforce_values")


@slow
def test_types_of_nodes_hold_values_inside_the_mesh():
    write(*strip(), types=lambda x: 6 * (np.hypot(*(x - [1, 0.5]).T) < 0.3))
    assert_ranks_agree(f"{TABLE} --tags types --bc 6=noslip")


@slow
def test_scattered_points():
    points = np.random.default_rng(0).random((1500, 2)) * [3, 1]
    save(points=points, u=flow(points))
    assert_ranks_agree("--field u --axes p,c --points points --bc wall,x=open")


@pytest.fixture(scope="module")
def large():
    """It has enough cells for each rank to read only a portion of them."""
    points, cells, _ = square(130)
    return points, cells, flow(points)


@pytest.mark.parametrize("stored", cases("rows", "columns repeated"))
def test_a_large_table_is_read_in_portions(large, stored):
    points, cells, u = large
    table = {"rows": cells, "columns": cells.T + 1, "repeated": [cells, cells]}[stored]
    save(points=points, cells=table, u=u)
    report = project(TABLE, RANKS)
    assert f"{len(points)} nodes, {len(cells)} cells" in report["text"]
    assert np.abs(node_balance(points, cells, u)).max() > 1e-4
    assert np.abs(node_balance(points, cells, load())).max() < 1e-11


@slow
def test_groups_of_ranks_share_a_large_mesh_anew(large):
    points, cells, u = large
    save(points=points, cells=cells, u=[u, 2 * u])
    project(f"{TABLE.replace('p,c', 'n,p,c')} --ranks-per-frame 2", 4)
    assert np.abs(node_balance(points, cells, load()[0])).max() < 1e-11
    assert_close(load()[1], 2 * load()[0], 1e-8)


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ([0, 1, 10**6], "cell 33799 has the node index 1000000"),
        pytest.param([0, 1, 2.5], "not whole numbers", marks=slow),
        pytest.param([0, 1, 2], "cell 33799 of the mesh, at (0, 0, 0), has zero", marks=slow),
    ],
)
def test_a_fault_in_the_last_portion_is_refused_by_all_ranks(large, cell, words):
    points, cells, u = large
    save(points=points, cells=np.r_[cells[:-1], [cell]], u=u)
    assert words in refusal(f"in.h5 {TABLE} -o out.h5", RANKS)
