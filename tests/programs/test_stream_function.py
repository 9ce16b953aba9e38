"""decompose_field's stream function, against closed forms and sums of fluxes."""

from functools import partial

import numpy as np
import pytest
from mesh_support import geometry, square
from support import assert_close, load, mesh, noise, project, save

decompose = partial(project, program="decompose_field")
METHODS = [
    ("spectral", "nodes"),
    ("central2", "centres"),
    ("central4", "nodes"),
    ("staggered", "faces"),
    ("box", "centres"),
]


def assert_level(psi, expected, tolerance):
    """Equal but for a constant."""
    assert_close(psi - psi.mean(), expected - expected.mean(), tolerance)


def sample(flow, edges, scheme, location):
    """The components of a flow on a grid, and the points of its stream function."""
    centres = [(x[1:] + x[:-1]) / 2 for x in edges]
    own = edges if location == "nodes" else centres
    if location == "faces":
        u, v = flow(*mesh(edges[0], centres[1]))[0], flow(*mesh(centres[0], edges[1]))[1]
    else:
        u, v = flow(*mesh(*own))
    return u, v, mesh(*(edges if scheme in ("staggered", "box") else own))


@pytest.mark.parametrize("space", ["xy", "yx"])
@pytest.mark.parametrize(("scheme", "location"), METHODS)
def test_flow_through_open_sides_converges(scheme, location, space):
    def flow(x, y):
        return 1 + np.sin(x) * np.cos(y), 0.5 - np.cos(x) * np.sin(y)

    stored = np.transpose if space == "yx" else np.asarray
    errors = []
    for n in (16, 32):
        edges = np.linspace(0, 3, n + 1), np.linspace(1, 3, n + 3)
        u, v, (x, y) = sample(flow, edges, scheme, location)
        save(u=stored(u), v=stored(v), x=edges[0], y=edges[1])
        options = f"--axes {space} --coords x,y --scheme {scheme} --location {location}"
        report = decompose(f"--field u,v {options}", 3 if space == "yx" else 1)
        errors.append(np.std(stored(load("streamfunction")) - y + x / 2 - np.sin(x) * np.sin(y)))
    assert errors[1] < min(errors[0] / 3.3, 1e-3)
    assert report["streamfunction"]["misfit"] < 1e-3


@pytest.mark.parametrize(("scheme", "location"), METHODS)
def test_any_curl_returns_its_potential(scheme, location):
    psi = noise(10, 9)
    save(stream=psi)
    options = f"--spacing 1,2 --scheme {scheme} --location {location}"
    reconstruct = partial(project, program="reconstruct_curl")
    reconstruct(f"--field stream --axes x,y {options}", output="flow.h5")
    field = "velocity/x,velocity/y --axes x,y" if location == "faces" else "velocity --axes x,y,c"
    report = decompose(f"--field {field} {options}", 2, source="flow.h5")
    assert report["streamfunction"]["misfit"] < 1e-10
    # The box scheme cannot see a checkerboard of corners.
    step = 2 if scheme == "box" else 1
    assert_level(load("streamfunction")[::step, ::step], psi[::step, ::step], 1e-9)


@pytest.mark.parametrize("ranks", [1, 3])
def test_mean_flow_on_periodic_axes_is_a_ramp(ranks):
    x, y = mesh(np.arange(12) * np.pi / 6, np.arange(8) * np.pi / 4)
    wave = np.array([2 * np.sin(x) * np.cos(2 * y), -np.cos(x) * np.sin(2 * y)])
    gradient = np.array([np.sin(x), 0 * x])
    save(u=[wave + gradient, wave + gradient + np.reshape([3, 0.5], (2, 1, 1))])
    decompose("--field u --axes t,c,x,y --spacing pi/6,pi/4 --bc periodic", ranks)
    still, carried = load("streamfunction")
    assert_close(still, np.sin(x) * np.sin(2 * y))
    assert_level(carried, still + 3 * y - x / 2, 1e-11)


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(
    "options",
    [
        "--solid hole --bc y=wall",
        "--mask fluid --bc mask=wall,x=periodic --faces high",
        "--bc y=wall --faces high",
        "--bc open",
        "--bc x=periodic,y=wall",
        "--bc y=periodic --faces high",
        "--bc periodic",
    ],
)
def test_on_faces_its_differences_are_the_fluxes(options, ranks):
    hole = np.zeros((9, 8), bool)
    hole[3:6, 2:5] = "hole" in options or "fluid" in options
    save(u=1 + noise(2, 9, 8), hole=hole, fluid=~hole)
    report = decompose(f"--field u --axes c,x,y --spacing 0.5,2 --location faces {options}", ranks)
    psi = load("streamfunction")
    assert np.isfinite(psi).all()
    assert report["streamfunction"]["misfit"] < 1e-4
    flow = np.moveaxis(load("solenoidal") + load("harmonic"), -1, 0)
    shift = int("high" in options)
    for a in (0, 1):
        flow[a][hole | np.roll(hole, 1 - 2 * shift, a)] = 0
    u, v = np.diff(psi, axis=1) / 2, -np.diff(psi, axis=0) / 0.5
    # A periodic axis has as many corners as cells, so its last cell is not between two.
    u, v = u[shift : shift + 9], v[:, shift : shift + 8]
    assert_close(u, flow[0, : u.shape[0], : u.shape[1]], 1e-7)
    assert_close(v, flow[1, : v.shape[0], : v.shape[1]], 1e-7)


def past_a_cylinder(x, y, circulation=0.4, source=0.0):
    z = x + 1j * y
    conjugate = 1 - 0.25 / z**2 + (source + 1j * circulation) / z
    return conjugate.real, -conjugate.imag


def its_stream_function(x, y):
    return y * (1 - 0.25 / (x**2 + y**2)) + 0.4 * np.log(2 * np.hypot(x, y))


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(("obstacle", "bound"), [("--solid hole", 0.07), ("--mask fluid", 0.002)])
@pytest.mark.parametrize("location", ["nodes", "centres"])
def test_flow_round_an_island_in_a_grid(location, obstacle, bound, ranks):
    """A solid's staircase misplaces the wall by up to a step, 0.05, at a speed of about 2."""
    line = np.linspace(-1.5, 1.5, 64)
    x, y = mesh(line, line)
    hole = np.hypot(x, y) < 0.5
    save(u=np.where(hole, np.nan, past_a_cylinder(x, y)), hole=hole, fluid=~hole, x=line)
    decompose(f"--field u --axes c,x,y --coords x,x --location {location} {obstacle}", ranks)
    psi = load("streamfunction")
    psi -= np.mean((psi - its_stream_function(x, y))[~hole])
    assert_close(psi[~hole], its_stream_function(x, y)[~hole], bound)
    if "solid" in obstacle:
        assert np.ptp(psi[hole]) < 1e-7
        assert abs(psi[hole][0]) < 0.02
    else:
        assert np.isnan(psi[hole]).all()


def ring(n):
    radius, angle = mesh(np.geomspace(0.5, 2, n + 1), np.linspace(0, 2 * np.pi, 4 * n + 1))
    return radius * np.cos(angle), radius * np.sin(angle)


@pytest.mark.parametrize("ranks", [1, 3])
def test_flow_round_an_island_in_a_mesh_converges(ranks):
    errors = []
    for n in (8, 16):
        x, y = ring(n)
        save(u=past_a_cylinder(x, y), x=x, y=y)
        decompose("--field u --axes c,x,y --coords x,y --bc i-=wall", ranks)
        psi = load("streamfunction")
        assert np.ptp(psi[0]) == 0
        errors.append(np.abs(psi - psi[0, 0] - its_stream_function(x, y)).max())
    assert errors[1] < min(errors[0] / 3.3, 0.02)


def test_a_source_in_a_hole_is_left_out_and_measured():
    x, y = ring(24)
    flow = np.array(past_a_cylinder(x, y, source=0.5))
    save(u=flow, x=x, y=y)
    report = decompose("--field u --axes c,x,y --coords x,y")
    assert_level(load("streamfunction"), its_stream_function(x, y), 0.01)
    source_energy = np.pi * 0.5**2 * np.log(4)
    assert report["streamfunction"]["misfit"] == pytest.approx(
        np.sqrt(source_energy / report["energy"]["total"]), rel=0.03
    )
    assert "comes out of a hole" in report["text"]


@pytest.mark.parametrize("ranks", [1, 3])
def test_each_piece_of_a_mesh_returns_its_potential(ranks):
    points, cells, _ = square(5)
    size = len(points)
    points, cells = np.r_[points, points + [2, 0], [[9, 9]]], np.r_[cells, cells + size]
    psi = noise(len(points))
    slopes = (geometry(points, cells)[1] * psi[cells][..., None]).sum(axis=1)
    save(u=slopes[:, ::-1] * [1, -1], points=points, cells=cells)
    decompose("--field u --points points --cells cells", ranks)
    for piece in (slice(size), slice(size, -1)):
        assert_level(load("streamfunction")[piece], psi[piece], 1e-9)
    assert np.isnan(load("streamfunction")[-1])
