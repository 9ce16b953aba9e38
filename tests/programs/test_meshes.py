"""Values on meshes, against finite elements written out in NumPy."""

import os

import meshio
import numpy as np
import pytest
from mesh_support import cell_balance, flux_along, geometry, node_balance, node_weights, square
from support import ROOT, assert_close, least_change, load, noise, project, refusal, save
from vtk_support import read_series, values_and_positions

ARRAYS = "--field u --points points --cells cells"
BY_VOLUMES = f"{ARRAYS} --norm volume"
POINTS, TRIANGLES, QUADS = square(7)
U = noise(len(POINTS), 2)


def nearest(u, points=POINTS, cells=TRIANGLES):
    return least_change(
        u, lambda v: node_balance(points, cells, v), node_weights(points, cells)[:, None]
    )


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_node_values_keep_their_order_and_unused_nodes_their_values(ranks):
    points, cells, _ = square(19)
    u = noise(len(points), 2)
    order = np.random.default_rng(0).permutation(len(points) + 1)
    save(
        points=np.r_[points, [[9, 9]]][order],
        cells=np.argsort(order)[cells],
        u=np.r_[u, [[np.nan, 7]]][order],
    )
    report = project(f"{BY_VOLUMES} --vtk a.pvd", ranks)
    assert_close(load(), np.r_[nearest(u, points, cells), [[np.nan, 7]]][order], 1e-7)
    assert "belong to no cell keep their values: 1 of" in report["text"]
    values, positions = values_and_positions(read_series("a.pvd")[0], "velocity")
    stored = {tuple(point): value for point, value in zip(load("points"), load())}
    assert_close(values[:, :2], [stored[tuple(point[:2])] for point in positions], 0)


@pytest.mark.parametrize("method", ["redundant", "gamg"])
def test_the_methods_of_a_petsc_without_mumps_or_hypre(method):
    save(points=POINTS, cells=TRIANGLES, u=U)
    assert project(f"{BY_VOLUMES} -- -pc_type {method}", 2)["solver"] == f"cg+{method}"
    assert_close(load(), nearest(U), 1e-7)


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("side", ["open", "wall"])
def test_cell_values(side, ranks):
    u = noise(len(TRIANGLES), 2)
    save(points=POINTS, cells=TRIANGLES, u=u)
    project(f"{BY_VOLUMES} --bc {side} --vtk a.pvd", ranks)
    kept = (POINTS % 1 != 0).all(axis=1) | (side == "wall")
    volumes = geometry(POINTS, TRIANGLES)[0][:, None]
    assert_close(
        load(), least_change(u, lambda v: cell_balance(POINTS, TRIANGLES, v)[kept], volumes), 1e-8
    )
    assert_close(values_and_positions(read_series("a.pvd")[0], "velocity")[0][:, :2], load(), 0)


def test_density_source_and_weight_on_nodes():
    rho, weight, source = np.exp(noise(3, len(POINTS)))
    save(
        points=POINTS + 0.02 * noise(len(POINTS), 2, seed=1),
        cells=np.r_[TRIANGLES],
        u=U,
        rho=rho,
        w=weight,
        s=source,
    )
    points = load("points", "in.h5")
    report = project(f"{BY_VOLUMES} --density rho --weight w --source s", 2)
    volumes = node_weights(points, TRIANGLES)
    # The nodes have three colours, one in each triangle, and every field gives them equal totals.
    colours = np.indices((8, 8)).sum(axis=0).ravel() % 3
    means = np.bincount(colours, volumes * source) / np.bincount(colours, volumes)
    reachable = source - (means - means.mean())[colours]
    expected = least_change(
        U,
        lambda v: node_balance(points, TRIANGLES, rho[:, None] * v),
        (volumes * rho * weight)[:, None],
        volumes * reachable,
    )
    assert_close(load(), expected, 1e-6)
    assert report["source"]["adjustment"] == pytest.approx(
        np.abs(source - reachable).max(), rel=1e-5
    )


@pytest.mark.parametrize(
    ("points", "cells"),
    [
        (POINTS, TRIANGLES[:, ::-1]),
        (POINTS, TRIANGLES + 1),
        (POINTS.T, TRIANGLES.T),
        (np.c_[POINTS, np.full(len(POINTS), 3)], TRIANGLES.astype(np.float32)),
        (np.array(3 * [POINTS]), np.array(3 * [TRIANGLES])),
        (POINTS, np.c_[TRIANGLES, np.full(len(TRIANGLES), -1)]),
        (POINTS, TRIANGLES[:, [0, 1, 2, 2]]),
    ],
)
def test_one_mesh_as_people_store_it(points, cells):
    save(points=points, cells=cells, u=np.c_[U, np.zeros(len(U))])
    project(BY_VOLUMES)
    assert_close(load()[:, :2], nearest(U), 1e-8)


@pytest.mark.parametrize("name", ["m.vtu", "m.xdmf", "m.msh"])
def test_mixed_cells_from_a_file_equal_those_from_arrays(name):
    triangles = np.r_[QUADS[20:, :3], QUADS[20:, [0, 2, 3]]]
    mesh = meshio.Mesh(np.c_[POINTS, 0 * U[:, 0]], [("quad", QUADS[:20]), ("triangle", triangles)])
    mesh.write(name, "gmsh22" if name.endswith("msh") else None)
    save(points=POINTS, cells=np.r_[QUADS[:20], np.c_[triangles, -np.ones(len(triangles))]], u=U)
    project(f"{ARRAYS} --bc y=wall", output="arrays.h5")
    project(f"--field u --mesh {name} --bc y=wall", 2)
    assert_close(load(), load(path="arrays.h5"), 1e-8)
    assert_close(load()[POINTS[:, 1] % 1 == 0, 1], np.zeros(16))
    os.link(name, "alias.h5")
    assert "never changed" in refusal(f"in.h5 --field u --mesh {name} -o alias.h5 --overwrite")


@pytest.mark.parametrize("ranks", [1, 3])
def test_each_trajectory_has_its_own_mesh_and_node_types(ranks):
    data = {}
    for n in (5, 8):
        points, cells, _ = square(n)
        x, y = points.T
        types = np.select([y % 1 == 0, x == 0, x == 1], [6, 4, 5])
        fields = {
            "pos": points,
            "cells": cells,
            "type": types[:, None],
            "u": [1, 0] + 0.2 * noise(3, len(x), 2),
        }
        data |= {f"traj_{n}/{name}": values for name, values in fields.items()}
    save(**data)
    options = "--each 'traj_*' --field u --axes t,p,c --points pos --cells cells --tags type"
    report = project(f"{options} --bc 4=fixed,6=noslip", ranks)
    fluxes = report["frames"]["flux_after"]
    assert_close(fluxes["5"], -np.array(fluxes["4"]), 1e-9)
    for n in (5, 8):
        pos, cells, types, u = (data[f"traj_{n}/{name}"] for name in ("pos", "cells", "type", "u"))
        v, types = load(f"traj_{n}/u"), types[:, 0]
        assert_close(v[:, types == 4], u[:, types == 4], 0)
        assert not v[:, types == 6].any()
        assert abs(node_balance(pos, cells, v[2]).sum()) < 1e-9


@pytest.mark.parametrize("ranks", [1, 2, 3])
@pytest.mark.parametrize(
    ("name", "outlet_axis", "walls"),
    [("cylinder", 0, "walls=noslip,cylinder=noslip"), ("bend", 1, "walls=noslip")],
)
def test_inflow_equals_outflow_in_the_sample_meshes(name, outlet_axis, walls, ranks):
    path = ROOT / f"meshes/{name}.msh"
    mesh = meshio.read(path)
    kind = "line" if name == "cylinder" else "triangle"
    points = mesh.points[:, : 2 if name == "cylinder" else 3]
    inlet, outlet, wall = (
        mesh.cells_dict[kind][mesh.cell_sets_dict[tag][kind]]
        for tag in ("inlet", "outlet", "walls")
    )
    u = 0.2 * noise(*points.shape) + np.eye(points.shape[1])[0]
    save(u=u)
    report = project(f"--field u --mesh {path} --bc inlet=fixed,{walls}", ranks)
    v = load()
    inflow = flux_along(0, points, inlet, v)
    assert flux_along(outlet_axis, points, outlet, v) == pytest.approx(inflow, rel=1e-8)
    assert report["flux"]["inlet"]["after"] == pytest.approx(-inflow)
    assert_close(v[np.setdiff1d(inlet, wall)], u[np.setdiff1d(inlet, wall)], 0)
    assert not v[wall].any()


def test_an_open_hole_is_pointed_out():
    path = ROOT / "meshes/cylinder.msh"
    save(u=noise(len(meshio.read(path).points), 2))
    assert "add cylinder=wall" in project(f"--field u --mesh {path} --bc walls=wall")["text"]
    assert (
        "Note        the edge"
        not in project(f"--field u --mesh {path} --bc holes=wall,y=wall")["text"]
    )
    message = refusal(f"in.h5 --field u --mesh {path} --bc inflow=fixed -o new.h5", 2)
    assert all(tag in message for tag in ("'inflow'", "inlet", "outlet", "walls", "cylinder"))


@pytest.mark.parametrize("jitter", [0, 0.2])
def test_fixed_ends_that_disagree_are_refused_or_balanced_without_harm(jitter):
    points, cells, _ = square(24, jitter)
    u = np.c_[1 - 0.1 * points[:, 0], 0 * points[:, 0]] + 0.02 * noise(len(points), 2)
    save(points=points, cells=cells, u=u)
    options = f"{ARRAYS} --bc x=fixed,y=wall"
    assert "net flux of 0.1" in refusal(f"in.h5 {options} -o out.h5", 2).replace("0.09", "0.1")
    project(f"{options} --balance", output="one.h5")
    project(f"{options} --balance", 3)
    assert_close(load(), load(path="one.h5"), 1e-7)
    assert np.abs(load() - [0.95, 0]).max() < 0.12


def changed(array, index, value):
    array = array.copy()
    array[index] = value
    return array


@pytest.mark.parametrize(
    ("changes", "options", "cause"),
    [
        ({"cells": changed(TRIANGLES, (5, 1), 64)}, "", "cell 5 has the node index 64"),
        ({"cells": changed(TRIANGLES, (5, 2), -1)}, "", "out of range"),
        (
            {"cells": np.r_[TRIANGLES, [[0, 1, 2]]]},
            "",
            "cell 98 of the mesh, at (0, 0, 0), has zero volume",
        ),
        ({"cells": changed(TRIANGLES, (5, 1), TRIANGLES[5, 0])}, "", "zero volume"),
        ({"cells": np.r_[TRIANGLES, TRIANGLES[20:21]]}, "", "overlap"),
        ({"cells": TRIANGLES + 0.5}, "", "whole numbers"),
        (
            {"u": U[:-1]},
            "",
            "63 values along its points, which fits neither the 64 nodes nor the 98 cells",
        ),
        ({"u": np.c_[U, U[:, 0]]}, "", "third is not zero"),
        ({"points": changed(POINTS, (9, 0), np.nan)}, "", "node 9"),
        ({"points": np.c_[POINTS, U[:, 0]]}, "", "surface"),
        ({"points": [POINTS, POINTS + 1]}, "", "moves"),
        ({}, "--bc inlet=fixed", "Use: x, x+, x-, y, y+, y-"),
        ({}, "--bc x-=periodic", "side 'x-' is periodic, but no translation"),
        ({}, "--scheme central4", "--scheme"),
        ({}, "--location centres", "for each node"),
        ({}, "--spacing 1", "only one of"),
    ],
)
def test_refusals(changes, options, cause):
    save(**{"points": POINTS, "cells": TRIANGLES, "u": U, **changes})
    assert cause in refusal(f"in.h5 {ARRAYS} {options} -o out.h5", 1 if options else 2)


def test_a_trajectory_may_lack_a_type_of_node():
    types = np.where(POINTS[:, 1] == 0, 6, 0)
    save(
        **{
            "points": POINTS,
            "cells": TRIANGLES,
            "a/u": U,
            "a/type": types,
            "b/u": U,
            "b/type": 0 * types,
        }
    )
    report = project(
        "--each '?' --field u --points /points --cells /cells --tags type --bc 6=noslip "
        "--norm volume"
    )
    assert "node type 6, which some groups" in report["text"]
    assert not load("a/u")[types == 6].any()
    assert_close(load("b/u"), nearest(U), 1e-8)


def boundary_layer_duct(layers):
    wall = np.r_[0, np.geomspace(1e-5, 0.5, layers)]
    lines = np.linspace(0, 2, 10), np.r_[wall, 1 - wall[-2::-1]], np.linspace(0, 1, 6)
    x, y, z = np.meshgrid(*lines, indexing="ij")
    return x + 0.05 * np.sin(np.pi * x / 2) * np.sin(9 * y + 5 * z), y, z


@pytest.mark.parametrize("inlet", ["open", "fixed"])
@pytest.mark.parametrize("is_smooth", [True, False])
def test_errors_do_not_pile_up_in_the_thinnest_cells_of_a_duct(inlet, is_smooth):
    x, y, z = boundary_layer_duct(42)
    exact = np.stack([16 * y * (1 - y) * z * (1 - z), 0 * x, 0 * x], axis=-1)
    waves = np.sin(np.stack([3 * x + 2 * y + z, 2 * x - y + 3 * z + 1.5, x + 4 * y - 2 * z], -1))
    error = 0.05 * (waves if is_smooth else noise(*exact.shape))
    save(x=x, y=y, z=z, u=exact + error)
    project(f"--field u --axes x,y,z,c --coords x,y,z --bc noslip,x-={inlet},x+=open")
    assert_close(load(), exact, 0.3)


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_boundary_layer_mesh_is_solved_with_default_settings(ranks):
    x, y, z = boundary_layer_duct(22)
    exact = np.stack([np.ones_like(x), 0 * x, 0 * x], axis=-1)
    save(x=x, y=y, z=z, u=exact + 0.05 * noise(*exact.shape), exact=exact)
    report = project(
        "--field u --axes x,y,z,c --coords x,y,z --bc x-=fixed,y=wall,z=wall --reference exact",
        ranks,
    )
    assert report["divergence"]["after"] < 1e-9
    assert report["error"]["after"] < report["error"]["before"]


@pytest.mark.parametrize("rounded", [np.float32, lambda points: points.round(6)])
def test_rounding_the_nodes_of_a_lattice_does_not_change_the_result(rounded):
    points, triangles, _ = square(12, jitter=0)
    results = []
    for stored in points, rounded(points):
        save(u=noise(len(points), 2), points=stored, cells=triangles)
        project("--field u --points points --cells cells --bc wall")
        results.append(load())
    assert_close(*results, 1e-7)
