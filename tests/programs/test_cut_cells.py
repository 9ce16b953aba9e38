"""Curved solids, against potential flow, and `box` against averaged staggered data."""

import numpy as np
import pytest
from support import assert_close, load, mesh, noise, project, refusal, save
from sweep_flows import body_flow
from sweep_geometries import component_lines, stacked

PLACES = [
    ("centres", "central2"),
    ("nodes", "central2"),
    ("faces", "staggered"),
    ("centres", "box"),
]


def largest_error(n, dimension, location, scheme, solid="--solid 'sdf<0'", ranks=1):
    """The error in potential flow past a body of radius 0.5 in a box of 4, over the free stream."""
    letters, names = "xyz"[:dimension], "uvw"[:dimension]
    lines = [np.linspace(-2, 2, n + 1) + 0.0371 * (a + 1) for a in range(dimension)]
    exact = {}
    for c, name in enumerate(names):
        points = stacked(component_lines(lines, location, c))
        flow = body_flow(0.5, False)(points.reshape(-1, dimension))[:, c]
        exact[name] = flow.reshape(points.shape[:-1]) * (np.linalg.norm(points, axis=-1) > 0.5)
    distance = np.linalg.norm(stacked(component_lines(lines, location, -1)), axis=-1) - 0.5
    save(sdf=distance, blocked=distance < 0, **exact, **dict(zip(letters, lines)))
    axes = ",".join(letters)
    options = f"--field {','.join(names)} --axes {axes} --coords {axes} --location {location}"
    project(f"{options} --scheme {scheme} {solid}", ranks)
    return max(np.abs(load(name) - values).max() for name, values in exact.items())


@pytest.mark.parametrize(("location", "scheme"), PLACES)
def test_potential_flow_round_a_cylinder_stays_as_it_is(location, scheme):
    coarse = largest_error(64, 2, location, scheme)
    assert largest_error(256, 2, location, scheme, ranks=3) < min(0.003, coarse / 3)
    assert project("", source="out.h5", program="check_mass")["divergence"]["value"] < 1e-10


@pytest.mark.slow
@pytest.mark.parametrize(("location", "scheme"), PLACES)
def test_potential_flow_round_a_sphere_stays_as_it_is(location, scheme):
    assert largest_error(64, 3, location, scheme) < 0.04


def test_an_outline_is_better_than_a_staircase_and_a_distance_better_still():
    outline = largest_error(128, 2, "centres", "central2", "--solid blocked")
    staircase = largest_error(128, 2, "centres", "central2", "--solid blocked --surface staircase")
    assert project("", source="out.h5", program="check_mass")["divergence"]["value"] < 1e-10
    assert 10 * largest_error(128, 2, "centres", "central2") < outline < staircase / 3


@pytest.mark.parametrize("solid", ["sdf>0", "inside<=0"])
def test_a_distance_may_have_either_sign_any_scale_and_be_truncated(solid):
    x, y = mesh(*2 * [(np.arange(48) + 0.5) / 12 - 2.03])
    distance = np.hypot(x, y) - 0.5
    u = body_flow(0.5, False)(np.c_[x.ravel(), y.ravel()]).T.reshape(2, 48, 48) * (distance > 0)
    save(u=u, sdf=-1e3 * distance, inside=np.clip(distance, -0.2, 0.3))
    project(f"--field u --axes c,x,y --spacing 1/12 --location centres --solid '{solid}'")
    assert_close(load(), u, 0.05)


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("solid", ["sdf<0", "plate"])
def test_nothing_is_borrowed_across_a_plate_one_cell_thick(solid, ranks):
    y = mesh(np.arange(12), np.arange(15))[1]
    u = np.array([np.sign(y - 7), 0 * y], float)
    save(u=u, sdf=np.abs(y - 7) - 0.1, plate=y == 7)
    options = "--field u --axes c,x,y --spacing 1 --location centres --bc x-=fixed,y=wall"
    project(f"{options} --solid '{solid}'", ranks)
    assert_close(load(), u, 1e-8)


@pytest.mark.parametrize(("location", "scheme"), PLACES)
def test_what_enters_past_a_cut_inlet_leaves_by_the_outlet(location, scheme):
    lines = [np.linspace(0, 2, 41), np.linspace(0, 1, 25) ** 1.3]
    points = stacked(component_lines(lines, location, -1))
    floor = points[..., 1] - 0.38 + 0.15 * np.cos(4 * points[..., 0])
    shapes = [stacked(component_lines(lines, location, c)).shape[:-1] for c in (0, 1)]
    save(u=np.ones(shapes[0]), v=0.1 * noise(*shapes[1]), sdf=floor, x=lines[0], y=lines[1])
    options = f"--field u,v --axes x,y --coords x,y --location {location} --scheme {scheme}"
    flux = project(f"{options} --solid 'sdf<0' --bc x-=fixed,y=wall", 2)["flux"]
    assert flux["x-"]["after"] == pytest.approx(-0.77, abs=3e-3)
    assert flux["x+"]["after"] == pytest.approx(-flux["x-"]["after"], rel=1e-8)


@pytest.mark.parametrize(("location", "scheme"), PLACES)
@pytest.mark.parametrize(("dimension", "radius"), [(2, 0.317), (2, 0.33), (2, 0.34), (3, 0.33)])
def test_poiseuille_flow_from_a_cut_inlet_stays_as_it_is(dimension, radius, location, scheme):
    letters, names = "xyz"[:dimension], "uvw"[:dimension]
    lines = [np.linspace(0, 0.5, 13)] + (dimension - 1) * [np.linspace(-0.5, 0.5, 33)]
    points = [stacked(component_lines(lines, location, c)) for c in (-1, *range(dimension))]
    r = [np.linalg.norm(at[..., 1:], axis=-1) / radius for at in points]
    exact = {name: (name == "u") * np.maximum(1 - own**2, 0) for name, own in zip(names, r[1:])}
    save(sdf=1 - r[0], **exact, **dict(zip(letters, lines)))
    axes = ",".join(letters)
    options = f"--field {','.join(names)} --axes {axes} --coords {axes} --location {location}"
    project(f"{options} --scheme {scheme} --solid 'sdf<0' --bc x-=fixed")
    assert max(np.abs(load(name) - values).max() for name, values in exact.items()) < 3e-3


@pytest.mark.parametrize("centre", [(0.9, 0.1), (1, 0), (-0.9, 0.1), (0.1, 0.9)])
def test_faces_on_an_open_side_keep_their_values_beside_a_body(centre):
    lines = 2 * [np.linspace(-1, 1, 193)]
    points = [stacked(component_lines(lines, "faces", c)) - centre for c in (0, 1, -1)]
    distances = [np.linalg.norm(at, axis=-1) - 0.3 for at in points]
    exact = {
        name: body_flow(0.3, False)(at.reshape(-1, 2))[:, c].reshape(sdf.shape) * (sdf > 0)
        for c, (name, at, sdf) in enumerate(zip("uv", points, distances))
    }
    save(sdf=distances[2], **exact)
    project("--field u,v --axes x,y --spacing 1/96 --location faces --solid 'sdf<0'")
    assert max(np.abs(load(name) - values).max() for name, values in exact.items()) < 0.02


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("dimension", [2, 3])
@pytest.mark.parametrize("obstacle", ["--solid solid", "--mask fluid"])
def test_box_leaves_averaged_staggered_data_alone(obstacle, dimension, ranks):
    shape = (14, 11, 9)[:dimension]
    solid = sum((i - n / 2) ** 2 for i, n in zip(np.indices(shape), shape)) < 7
    names, axes = "uvw"[:dimension], ",".join("xyz"[:dimension])
    faces = {
        name: noise(*np.add(shape, np.eye(dimension, dtype=int)[a]), seed=a)
        for a, name in enumerate(names)
    }
    options = f"--field {','.join(names)} --axes {axes} --spacing 1 --bc y=noslip"
    save(solid=solid, **faces)
    project(f"{options} --solid solid --solver-tol 1e-13")
    centres = (
        np.array(
            [
                np.delete(load(name), 0, a) + np.delete(load(name), -1, a)
                for a, name in enumerate(names)
            ]
        )
        / 2
    )
    noisy = centres + 0.1 * noise(*centres.shape) * ~solid

    def projected(field):
        save(solid=solid, fluid=~solid, **dict(zip(names, field)))
        project(f"{options} --scheme box {obstacle}", ranks)
        return np.array([load(name) for name in names])

    assert_close(projected(centres), centres, 1e-10)
    assert np.linalg.norm(projected(noisy) - centres) < 0.95 * np.linalg.norm(noisy - centres)


@pytest.mark.parametrize("location", ["centres", "faces"])
def test_a_source_fills_the_true_volume_of_the_fluid(location):
    lines = 2 * [np.linspace(-1, 1, 33)]
    distance = np.linalg.norm(stacked(component_lines(lines, location, -1)), axis=-1) - 0.43
    u, v = (np.zeros(stacked(component_lines(lines, location, c)).shape[:-1]) for c in (0, 1))
    inside = np.where(distance < 0, np.nan, 1)
    save(u=u, v=v, sdf=distance, s=inside, rho=2 * inside)
    options = f"--field u,v --axes x,y --spacing 1/16 --location {location} --solid 'sdf<0'"
    flux = project(f"{options} --source s --density rho")["flux"]
    assert sum(side["after"] for side in flux.values()) == pytest.approx(4 - np.pi * 0.43**2, 1e-3)


def test_potentials_refuse_edges_that_have_no_exact_curl():
    save(u=noise(2, 9, 9), solid=noise(9, 9) > 1)
    options = "in.h5 --field u --axes c,x,y --spacing 1 --solid solid -o out.h5"
    assert "staircase" in refusal(f"{options} --surface cut", program="decompose_field")


@pytest.mark.parametrize("width", [1, 2, 3, 4, 5, 6, 8, 11])
def test_the_outline_of_a_straight_gap_or_plate_is_its_steps(width):
    band = np.abs(np.indices((12, 40))[1] - 19.9) < width / 2
    options = "--field u --axes c,x,y --spacing 1 --location centres --norm volume --solid solid"
    for solid in (band, ~band):
        save(u=noise(2, 12, 40), solid=solid)
        project(f"{options} --surface staircase", output="steps.h5")
        project(options)
        assert_close(load(), load(path="steps.h5"), 1e-7)
