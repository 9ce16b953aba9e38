"""Values at points that come without cells."""

import meshio
import numpy as np
import pytest
from support import ROOT, assert_close, load, mesh, noise, project, refusal, save
from vtk_support import read_series, values_and_positions


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2), (2, 1, 0)])
def test_a_flattened_grid_gets_the_grid_solver(order, ranks):
    lines = [np.arange(6) / 2, np.array([3, 2, 0.5, 0, -1.0]), np.arange(4.0)]
    u = noise(2, 3, 6, 5, 4)
    save(u=u, x=lines[0], y=lines[1], z=lines[2])
    options = "--bc x=periodic,y=wall --endpoint distinct --save-multiplier"
    project(
        f"--field u --axes t,c,x,y,z --coords x,y,z --location nodes {options}", output="grid.h5"
    )

    def flat(values):
        return np.moveaxis(values, np.add(order, -3), [-3, -2, -1]).reshape(*values.shape[:-3], -1)

    save(u=flat(u).transpose(0, 2, 1), points=flat(np.array(mesh(*lines))).T.astype(np.float32))
    assert project(f"--field u --axes t,p,c --points points {options}", ranks)["solver"] == "direct"
    assert_close(load(), flat(load(path="grid.h5")).transpose(0, 2, 1))
    assert_close(load("divfree/multiplier"), flat(load("divfree/multiplier", "grid.h5")))


def test_meshgrid_coordinates_are_a_grid_too():
    x, y = np.meshgrid(np.arange(7.0), 2.0 * np.arange(5))
    save(u=noise(2, 5, 7), x=x, y=y)
    project("--field u --axes c,y,x --spacing 1,2", output="plain.h5")
    project("--field u --axes c,y,x --coords x,y")
    assert_close(load(), load(path="plain.h5"))
    assert "order" in refusal("in.h5 --field u --axes c,x,y --coords x,y -o new.h5")


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_a_body_fitted_grid_has_sides_named_by_its_index_axes(ranks):
    x, across = np.meshgrid(np.linspace(0, 3, 31), np.linspace(-1, 1, 12))
    width = 1 + 0.3 * np.sin(2 * x)
    y = across * width
    truth = (1 - across**2) / width * np.array([1 + 0 * x, across * 0.6 * np.cos(2 * x)])
    u = truth + 0.05 * noise(2, 12, 31)
    save(u=u, x=x, y=y, truth=truth)
    report = project(
        "--field u --axes c,y,x --coords x,y --bc y=noslip,x-=fixed --reference truth",
        ranks,
        output="arrays.h5",
    )
    v = load(path="arrays.h5")
    assert not v[:, [0, -1]].any()
    assert_close(v[:, 1:-1, 0], u[:, 1:-1, 0], 0)
    rates = np.trapezoid(v[0], y, axis=0)
    assert rates[-1] == pytest.approx(rates[0], rel=1e-9)
    assert report["error"]["after"] < 0.85 * report["error"]["before"]

    save(u=u.reshape(2, -1).T, x=x.ravel(), y=y.ravel())
    for sides in ("y=noslip,x-=fixed", "i=noslip,j-=fixed"):
        project(f"--field u --coords x,y --shape 12,31 --bc {sides}", ranks)
        assert_close(load(), v.reshape(2, -1).T, 1e-8)
    refusal("in.h5 --field u --coords x,y --shape 31,12 -o new.h5", ranks)


def test_a_body_fitted_grid_in_3d_with_values_on_its_cells():
    x, y, z = mesh(*(np.linspace(0, 1, n) for n in (6, 5, 4)))
    save(u=[1, 0, 0] + 0.1 * noise(5, 4, 3, 3), x=x, y=y + 0.2 * x**2, z=z * (1 + x))
    report = project("--field u --axes x,y,z,c --coords x,y,z --bc y=wall,z=wall", 2)
    assert report["input"]["location"]["value"] == "centres"
    assert report["flux"]["x+"]["after"] == pytest.approx(-report["flux"]["x-"]["after"], rel=1e-8)
    assert report["flux"]["x+"]["after"] > 1


@pytest.mark.parametrize("ranks", [1, 3])
def test_scattered_points_round_a_cylinder(ranks):
    points = np.random.default_rng(0).uniform(-1, 1, (3000, 2))
    circle = 0.3 * np.exp(2j * np.pi * np.arange(60) / 60)
    points = np.r_[points[np.hypot(*points.T) > 0.31], np.c_[circle.real, circle.imag]]
    velocity = np.conj(1 - 0.09 / (points @ [1, 1j]) ** 2)
    truth = np.c_[velocity.real, velocity.imag]
    u = truth + 0.1 * points * (1 - points[:, ::-1] ** 2)
    save(u=u[:, :1], v=u[:, 1:], xyt=np.c_[points, noise(len(u))], truth=truth)
    options = "--field u,v --axes p,c --points xyt[c=0:2] --reference truth"
    assert "add holes=wall" in project(options, ranks)["text"]
    report = project(f"{options} --bc holes=wall --vtk a.pvd", ranks)
    assert report["error"]["reference_moved"] < 0.01
    assert report["error"]["after"] < 0.7 * report["error"]["before"]
    assert abs(report["flux"]["holes"]["after"]) < 1e-12
    data = read_series("a.pvd")[0]
    corners = values_and_positions(data, "velocity")[1]
    cells = np.reshape(data.GetCells().GetConnectivityArray(), (-1, 3))
    assert np.linalg.norm(corners[cells].mean(axis=1), axis=1).min() > 0.29


def test_points_of_several_times_in_one_list_are_refused():
    points = np.tile(noise(50, 2), (3, 1))
    save(u=noise(150, 2), points=points)
    assert "several times" in refusal("in.h5 --field u --points points -o out.h5")


@pytest.mark.parametrize("bulge", [1e-7, 1e-5, 1e-3, 0.3])
@pytest.mark.parametrize("sides", ["x=fixed,y=wall", "x=fixed", "fixed"])
@pytest.mark.parametrize("on_cells", [False, True])
def test_noisy_fixed_values_are_not_amplified_on_a_nearly_regular_grid(on_cells, sides, bulge):
    x, across = np.meshgrid(np.linspace(0, 3, 73), np.linspace(-1, 1, 25))
    width = 1 + bulge * np.sin(2 * x)
    truth = (1 - across**2 / 2) / width * np.array([1 + 0 * x, across * 2 * bulge * np.cos(2 * x)])
    if on_cells:
        truth = (truth[:, 1:, 1:] + truth[:, :-1, 1:] + truth[:, 1:, :-1] + truth[:, :-1, :-1]) / 4
    save(u=truth + 0.02 * noise(*truth.shape), x=x, y=across * width, truth=truth)
    options = f"--field u --axes c,y,x --coords x,y --bc {sides} --balance --reference truth"
    error = project(options)["error"]
    assert error["reference_moved"] < 0.002
    assert error["after"] < 0.9 * error["before"]


@pytest.mark.parametrize("ranks", [1, 3])
def test_an_o_grid_closes_on_itself(ranks):
    radius, angle = mesh(np.geomspace(1, 4, 25), np.linspace(0, 2 * np.pi, 81))
    velocity = np.conj(1 - (radius * np.exp(1j * angle)) ** -2)
    truth = np.array([velocity.real, velocity.imag])
    save(
        u=truth + 0.05 * noise(*truth.shape),
        truth=truth,
        x=radius * np.cos(angle),
        y=radius * np.sin(angle),
    )
    options = "--field u --axes c,x,y --coords x,y --reference truth"
    assert "edge of a hole" in project(options)["text"]
    report = project(f"{options} --bc i-=wall", ranks)
    assert_close(load()[..., 0], load()[..., -1], 1e-14)
    assert set(report["flux"]) == {"x-", "x+"}
    assert abs(report["flux"]["x+"]["after"]) < 1e-8
    assert report["error"]["reference_moved"] < 0.002


def test_walls_of_a_random_cloud_do_not_turn_a_straight_flow():
    points = np.random.default_rng(0).uniform(0, [4, 1], (2000, 2))
    save(points=points, u=np.tile([1.0, 0], (2000, 1)))
    assert project("--field u --points points --bc y=wall --vtk a.pvd")["change"] < 1e-12
    assert_close(values_and_positions(read_series("a.pvd")[0], "velocity")[1][:, :2], points, 0)


def test_a_curved_wall_of_a_cloud_is_not_taken_for_the_box():
    data = meshio.read(ROOT / "meshes/bend.msh")
    wall = data.cells_dict["triangle"][data.cell_sets_dict["walls"]["triangle"]]
    save(points=data.points, u=1 + noise(len(data.points), 3))
    project("--field u --points points --bc x-=fixed,y+=open,other=noslip")
    assert load()[np.unique(wall)].any(axis=1).mean() < 0.02


@pytest.mark.parametrize("kind", ["wall", "fixed"])
def test_the_crest_of_a_bulge_keeps_its_shape(kind):
    x, s = mesh(np.linspace(0, 4, 81), np.linspace(-1, 1, 21))
    bulge = 0.3 * np.exp(-4 * (x - 2) ** 2)
    width, slope = 0.5 + bulge, -8 * (x - 2) * bulge
    u = np.stack([1 / width, s * slope / width], axis=-1)
    save(points=np.stack([x, s * width], axis=-1).reshape(-1, 2), u=u.reshape(-1, 2))
    assert project(f"--field u --points points --bc {kind},x=open")["change"] < 0.005
