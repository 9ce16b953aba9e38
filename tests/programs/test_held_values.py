"""The default norm, the spreading of a mismatch, and held values that stay held."""

import numpy as np
import pytest
from support import assert_close, least_change, load, mesh, noise, project, refusal, save
from sweep_geometries import lattice_cells

NODES = "--field u --axes c,x,y --coords x,y --location nodes"
MESH = "--field u --axes c,p --points points --cells cells"


def clustered(n, strength):
    s = np.linspace(-1, 1, n)
    return np.tanh(strength * s) / np.tanh(strength) if strength else s


def project_nodes(u, x, y, as_mesh, options, ranks=1, **fields):
    """The same nodes as a grid or as quadrilaterals. Returns the report and the result."""
    if as_mesh:
        cells = lattice_cells(np.arange(u[0].size).reshape(u[0].shape)).reshape(-1, 4)
        flat = {
            name: values.reshape(*values.shape[:-2], -1)
            for name, values in {"u": u, **fields}.items()
        }
        save(points=np.reshape(mesh(x, y), (2, -1)).T, cells=cells, **flat)
    else:
        save(u=u, x=x, y=y, **fields)
    report = project(f"{MESH if as_mesh else NODES} {options}", ranks)
    return report, load().reshape(u.shape)


def test_the_default_norm_is_the_documented_one():
    x, y = np.linspace(0, 3, 7), 1 + clustered(9, 1.5)
    widths, middles = np.diff(y), (y[1:] + y[:-1]) / 2
    smooth = np.log(widths)
    for _ in range(4):
        smooth = np.convolve(np.pad(smooth, 1, "edge"), [0.25, 0.5, 0.25], "valid")

    def walls(at):
        return 1 + sum(1 / ((np.abs(at - side) / 0.4) ** 2 + 1e-6) for side in (0, 2))

    u_weights = np.outer([0.5, 1, 1, 1, 1, 1, 0.5], widths / np.exp(smooth) * walls(middles))
    inner = np.diff(middles) / np.exp((smooth[1:] + smooth[:-1]) / 2) * walls(y[1:-1])
    u, v = noise(7, 8), np.pad(noise(6, 7, seed=1), [(0, 0), (1, 1)])

    def balance(flat):
        across = np.pad(flat[56:].reshape(6, 7), [(0, 0), (1, 1)])
        return np.diff(flat[:56].reshape(7, 8), axis=0) * widths + np.diff(across, axis=1) / 2

    weights = np.r_[u_weights.ravel(), np.tile(inner, 6)]
    expected = least_change(np.r_[u.ravel(), v[:, 1:-1].ravel()], balance, weights)
    save(u=u, v=v, x=x, y=y)
    assert project("--field u,v --axes x,y --coords x,y --bc y=noslip")["solver"] == "direct"
    assert_close(np.r_[load("u").ravel(), load("v")[:, 1:-1].ravel()], expected, 1e-10)


def test_a_uniform_slip_on_a_wall_is_spread_as_the_closed_form():
    x, y = np.linspace(0, 2, 9), 0.5 + clustered(33, 2) / 2
    u = np.array([np.ones((9, 33)), np.zeros((9, 33))])
    report, v = project_nodes(u, x, y, False, "--bc y=noslip")
    assert report["input"]["spread"] == {"value": "on", "source": "the data"}
    assert_close(v, u * (1 - np.cosh((y - 0.5) / 0.3) / np.cosh(0.5 / 0.3)), 1e-12)
    assert_close(
        project_nodes(u, x, y, False, "--bc y=noslip --spread off")[1][0, :, 1:-1], u[0, :, 1:-1]
    )


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("as_mesh", [False, True])
@pytest.mark.parametrize(
    ("garbage", "choice"),
    [((slice(None), [0, -1]), "off at walls"), ((0, slice(1, -1)), "off at fixed sides")],
)
def test_garbage_on_one_kind_of_side_is_not_spread_and_an_error_on_the_other_is(
    garbage, choice, as_mesh, ranks
):
    x, y = np.linspace(0, 3, 25), clustered(33, 2)
    truth = np.array([np.outer(np.ones(25), 1 - y**2), np.zeros((25, 33))])
    u = truth + [[[0.02]], [[0]]]
    u[0][garbage] = 5
    options = "--bc x-=fixed,y=noslip --boundary-values truth"
    report, v = project_nodes(u, x, y, as_mesh, options, ranks, truth=truth)
    assert report["input"]["spread"]["value"] == choice
    assert np.abs(v - truth).max() < 0.04
    spread = project_nodes(u, x, y, as_mesh, f"{options} --spread on", ranks, truth=truth)[1]
    assert np.abs(spread - truth).max() > 0.2


@pytest.mark.parametrize("as_mesh", [False, True])
@pytest.mark.parametrize(
    ("sides", "growth"), [("fixed --boundary-values truth", 0.8), ("noslip", 1)]
)
def test_a_wavy_error_along_a_side_leaves_no_streaks(sides, growth, as_mesh):
    """A network is at its worst in a thin strip along the edge of its data."""
    line = np.linspace(0, 1, 65)
    x, y = mesh(line, line)
    strip = np.exp(-x / 0.08) * np.sin(6 * np.pi * y)
    error = np.array([strip, strip])
    left = project_nodes(error, line, line, as_mesh, f"--bc {sides}", truth=0 * error)[1]
    assert np.linalg.norm(left) < growth * np.linalg.norm(error)


def test_one_frame_of_garbage_does_not_outvote_the_others():
    x, y = np.linspace(0, 2, 17), clustered(33, 3)
    biased = np.array([np.outer(1 + 0 * x, 1.03 - y**2), np.zeros((17, 33))])
    garbage = biased - [[[0.03]], [[0]]]
    garbage[..., [0, -1]] = noise(2, 17, 2)
    alone = project_nodes(biased, x, y, False, "--bc y=noslip")[1]
    save(u=np.array([biased, biased, biased, garbage]), x=x, y=y)
    report = project(f"{NODES.replace('c,x,y', 'n,c,x,y')} --bc y=noslip")
    assert_close(load()[0], alone, 1e-10)
    assert "project them in separate runs" in " ".join(report["notes"])


@pytest.mark.parametrize("as_mesh", [False, True])
@pytest.mark.parametrize("trust", [4, 100])
def test_a_weight_leaves_no_jump_at_a_wall(trust, as_mesh):
    x, y = np.linspace(0, 4, 33), clustered(49, 4)
    u = np.array([np.outer(1 + 0 * x, 1.03 - y**2), np.zeros((33, 49))])
    weight = np.where(mesh(x, y)[0] < 1, trust, 1.0)
    v = project_nodes(u, x, y, as_mesh, "--bc y=noslip --weight w", w=weight)[1]
    assert np.abs(v[0, :, 1] / (1 - y[1] ** 2) - 1).max() < 0.06


def test_noise_in_the_core_does_not_reach_the_thinnest_cells():
    x, y = np.linspace(0, 40, 129), clustered(65, 3)
    truth = np.array([np.outer(1 + 0 * x, 1 - y**2), np.zeros((129, 65))])
    u = truth + 0.01 * truth[0] * noise(*truth.shape)
    v = project_nodes(u, x, y, False, "--bc y=noslip")[1]
    before, after = (np.linalg.norm(np.diff(w - truth) / np.diff(y)) for w in (u, v))
    assert after < before


@pytest.mark.slow
@pytest.mark.parametrize("ranks", [2, 3, 4, 5])
def test_spreading_round_a_solid_is_the_same_on_any_number_of_ranks(ranks):
    x, y = np.linspace(-1, 1, 49), clustered(49, 1.5)
    u = np.array([1.05 - mesh(x, y)[1] ** 2, 0.05 * np.cos(mesh(x, y)[0])])
    options, sdf = "--bc x-=fixed,y=noslip --solid 'sdf<0'", np.hypot(*mesh(x, y)) - 0.3
    alone = project_nodes(u, x, y, False, options, sdf=sdf)[1]
    assert_close(project_nodes(u, x, y, False, options, ranks, sdf=sdf)[1], alone, 1e-7)


def test_values_that_a_weight_trusts_are_not_spread_over():
    x, y = np.linspace(0, 2, 17), np.linspace(-1, 1, 21)
    u = np.array([np.ones((17, 21)), np.zeros((17, 21))])
    weight = np.ones((17, 21))
    weight[5:9, 5:9] = 1e6
    v = project_nodes(u, x, y, False, "--bc y=noslip --weight w", w=weight)[1]
    assert np.abs(v - u)[:, weight > 1].max() < 1e-3 < 0.2 < np.abs(v - u)[0, 0, 5]


def test_a_heavy_fluids_flow_through_a_solid_does_not_reach_a_light_one():
    x, y = mesh(*2 * [np.linspace(-1, 1, 41)])
    u = np.array([np.ones((41, 41)), np.zeros((41, 41))])
    save(u=u, sdf=np.hypot(x, y) - 0.3, rho=np.where(y < 0, 1000.0, 1))
    project("--field u --axes c,x,y --spacing 0.05 --solid 'sdf<0' --density rho")
    assert np.abs(load()).max() < 3


def test_the_corners_of_a_plug_inflow_are_not_spread():
    x, y = np.linspace(0, 3, 25), np.linspace(-1, 1, 21)
    u = np.array([np.outer(np.ones(25), 1 - y**2), np.zeros((25, 21))])
    u[0, 0] = 1
    results = [
        project_nodes(u, x, y, False, f"--bc x-=fixed,y=noslip --spread {how}")[1]
        for how in ("on", "off")
    ]
    assert_close(*results)


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("as_mesh", [False, True])
@pytest.mark.parametrize(("length", "strength"), [(400, 3), (600, 0), (60, 5), (2e4, 3)])
def test_a_fixed_inlet_of_a_long_channel_stays_as_it_is(length, strength, as_mesh, ranks):
    x, y = np.linspace(0, length, 48), clustered(48, strength)
    along, across = mesh(x / length, y)
    u = np.array([(1 - across**2) * (1 - 0.05 * along), 0 * along])
    body = {} if as_mesh else {"body": ((along - 0.4) / 0.1) ** 2 + (across / 0.5) ** 2 < 1}
    options = "--bc x-=fixed,y=noslip" + " --solid body" * len(body)
    report, v = project_nodes(u, x, y, as_mesh, options, ranks, **body)
    assert_close(v[:, 0], u[:, 0], 1e-14)
    assert report["flux"]["x+"]["after"] == pytest.approx(np.trapezoid(u[0, 0], y), rel=1e-5)
    assert np.abs(v[0]).max() < 3


@pytest.mark.parametrize("ranks", [1, 3])
def test_an_inlet_that_the_scheme_cannot_carry_on_is_refused(ranks):
    """A passage one cell wide between two fixed sides has no room for another flux than theirs."""
    solid = np.ones((9, 5), bool)
    solid[:, 2] = False
    u = np.zeros((2, 9, 5))
    u[0, :, 2] = np.linspace(1, 2, 9)
    save(u=u, solid=solid)
    options = "in.h5 --field u --axes c,x,y --spacing 1 --location nodes --solid solid --bc x=fixed"
    assert "--balance" in refusal(f"{options} -o out.h5", ranks)


@pytest.mark.slow
@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("location", ["centres", "nodes"])
@pytest.mark.parametrize(
    "medium", ["--solid solid", "--solid 'level<0'", "--weight w", "--density rho"]
)
def test_cells_of_aspect_10000_solve(medium, location, ranks):
    x, y = mesh(np.linspace(0, 1, 48), np.linspace(-1, 1, 48))
    level = ((x - 0.4) / 0.1) ** 2 + ((y + 1) / 0.5) ** 2 - 1
    u = np.array([1 - y**2 + 0.01 * noise(48, 48), 1e-6 * noise(48, 48, seed=1)])
    save(
        u=u,
        level=level,
        solid=level < 0,
        w=np.exp(3 * y),
        rho=1 + 999.0 * (y < 0.2 * np.sin(6 * x)),
    )
    options = f"--field u --axes c,x,y --spacing 1e4,1 --location {location} --bc x-=fixed,y=noslip"
    report = project(f"{options} {medium}", ranks)
    assert report["divergence"]["after"] <= 1e-10
    assert report["flux"]["x+"]["after"] == pytest.approx(-report["flux"]["x-"]["before"], rel=1e-3)
    assert np.abs(load()).max() < 2
