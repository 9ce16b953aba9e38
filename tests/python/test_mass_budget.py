"""The mass budget from Python, against the programs and closed forms."""

import warnings
from dataclasses import asdict

import divfree
import numpy as np
import pytest
from cases import CELLS, LAYER, MESH, block, run_program, stretched
from support import assert_close, load, mesh, noise

TIMES = np.linspace(0, 0.3, 5) ** 1.2
HOLE = block((12, 11), slice(5, 8), slice(4, 6))
GRID = dict(axes="t,c,x,y", spacing=(0.1, 0.2))

# The spatial shape of the density, the shape or shapes of the flow in one frame, and the keywords.
PROBLEMS = {
    "line": ((9,), (9,), dict(axes="t,x", spacing=0.1, location="nodes")),
    "periodic": ((12, 11), (2, 12, 11), dict(bc="periodic", endpoint="distinct", **GRID)),
    "descending": (
        (11, 12),
        (11, 12, 2),
        dict(axes="t,y,x,c", coords=(stretched(12)[::-1], stretched(11)), location="nodes"),
    ),
    "faces": (
        (12, 11),
        ((13, 11), (12, 12)),
        dict(axes="t,x,y", spacing=0.1, location="faces", bc="y=wall"),
    ),
    "mask": ((12, 11), (2, 12, 11), dict(mask=~HOLE, **GRID)),
    "solid": ((12, 11), (2, 12, 11), dict(solid=HOLE, location="centres", bc="y=wall", **GRID)),
    "mesh_nodes": ((30,), (30, 2), dict(axes="t,p,c", bc="y=wall", **MESH)),
    "mesh_cells": ((CELLS,), (2, CELLS), dict(axes="t,c,p", **MESH)),
    "one_cell_thick": ((CELLS,), (CELLS, 3), dict(axes="t,p,c", **LAYER)),
}


def problem(name):
    shape, flow_shape, keywords = PROBLEMS[name]
    rho = 2 + 0.1 * noise(len(TIMES), *shape)
    if isinstance(flow_shape[0], int):
        return rho, 0.1 * noise(len(TIMES), *flow_shape, seed=1), keywords
    return rho, tuple(0.1 * noise(len(TIMES), *part, seed=2) for part in flow_shape), keywords


def assert_agrees(check, **keywords):
    code = {"pass": 0, "violation": 1, "cannot judge": 4}[check.verdict]
    report = run_program("check_mass", code=code, **keywords)
    assert check.tolerance == report["tolerance"]
    assert check.findings.keys() == report.keys() & {"drift", "budget", "continuity", "residual"}
    for key, finding in check.findings.items():
        assert finding.verdict == report[key]["verdict"]
        assert finding.value == pytest.approx(report[key]["value"], rel=1e-9, abs=1e-14)
        assert finding.floor == pytest.approx(report[key]["floor"], rel=1e-9)
        assert getattr(check, key).flat[finding.frame] == finding.value
    for key in report["frames"].keys() & {"mass", "net_flux", *check.findings}:
        assert_close(getattr(check, key), report["frames"][key], 1e-11)
    return report


@pytest.mark.parametrize("name", PROBLEMS)
def test_the_budget_and_its_repair_agree_with_the_programs(name):
    rho, u, keywords = problem(name)
    flow = "momentum" if name in ("descending", "mesh_cells") else "velocity"
    keywords = keywords | {flow: u, "time": TIMES}
    check = divfree.check_mass(rho, **keywords)
    report = assert_agrees(check, density=rho, **keywords)
    assert check.unreached == report["unreached"]["count"]

    report = run_program("enforce_mass", density=rho, min=1.95, **keywords)
    fixed, repair = divfree.enforce_mass(rho, min=1.95, return_report=True, **keywords)
    assert_close(fixed, load("density"))
    for key in "target", "mass_before", "mass_after", "drift_before", "spilled":
        assert_close(getattr(repair, key), report["frames"][key])
    assert repair.change == pytest.approx(report["change"])
    assert (repair.at_bounds, repair.off_bounds) == (report["at_bounds"], report["off_bounds"])


@pytest.mark.filterwarnings("ignore:the input flows")
@pytest.mark.parametrize("name", ["descending", "faces", "solid", "mesh_nodes"])
def test_a_flow_alone_agrees_with_the_program(name):
    _, u, keywords = problem(name)
    check = divfree.check_mass(velocity=u, **keywords)
    report = assert_agrees(check, velocity=u, **keywords)
    assert check.divergence.max() == pytest.approx(report["divergence"]["value"])
    assert check.verdict != "pass" and np.isnan(check.mass).all()
    projected = divfree.project(u, **keywords)
    assert divfree.check_mass(velocity=projected, **keywords).verdict == "pass"


def test_a_reference_and_negative_values_in_float32_agree_with_the_program():
    rho, truth = (1 + noise(4, 12, 11)).astype("f4"), 1 + noise(4, 12, 11, seed=1)
    keywords = dict(axes="t,y,x", spacing=(0.1, 0.2), reference=truth)
    check = divfree.check_mass(rho, **keywords)
    negative = assert_agrees(check, density=rho, **keywords)["negative"]
    del negative["label"]
    assert asdict(check.negative) == negative | {"place": tuple(negative["place"])}


def test_a_steady_flow_carries_each_sample_out_and_a_leak_is_found():
    t, x = mesh(np.linspace(0, 1, 41), np.linspace(0, 1, 33))
    rho = np.array([np.exp(x - t), np.exp(x - t) * (1 - 0.05 * t)]).transpose(1, 0, 2)
    keywords = dict(axes="t,n,x", spacing=1 / 32, location="nodes", dt=0.025, velocity=np.ones(33))
    check = divfree.check_mass(rho, **keywords)
    assert_close(check.net_flux[0], (np.e - 1) * np.exp(-t[:, 0]))
    assert check.budget[0].max() < 1e-4
    assert check.budget[1, -1] == pytest.approx(0.05 * (1 - 1 / np.e), rel=0.01)
    budget = check.findings["budget"]
    assert (check.verdict, budget.sample, budget.frame) == ("violation", 1, 40)
    assert (check.budget[0] <= budget.floors[0]).all()
    assert divfree.check_mass(rho[:, :1], **keywords).verdict == "pass"

    fixed, repair = divfree.enforce_mass(rho, mass="budget", return_report=True, **keywords)
    assert_close(repair.target[0], (np.e - 1) * np.exp(-t[:, 0]), 3e-4)
    assert_close(np.trapezoid(fixed, dx=1 / 32).T, repair.target)


def test_what_cannot_be_judged_has_a_note_in_the_words_of_python():
    check = divfree.check_mass(np.ones(4), axes="x", spacing=1)
    assert (check.verdict, check.drift, check.findings) == ("cannot judge", 0, {})
    assert check.notes == ("one frame has nothing to be compared with. Give `mass` or `reference`",)
    rho = np.ones((2, 3, 4))
    rho[1, 2, 0] = np.nan
    assert divfree.check_mass(rho, axes="n,t,x", spacing=1).first_nan == (1, 2)


def test_mass_that_lands_in_a_pure_phase_draws_a_warning():
    """The surface has room for 0.5, of the 0.25 and the 2 that are missing."""
    rho = np.array(2 * [[0, 0, 0, 0, 0.5, 1, 1, 1]])
    keywords = dict(axes="n,x", spacing=1, mass=[3.75, 5.5], min=0, max=1)
    with pytest.warns(UserWarning, match="in 1 of 2 frames .* up to 75% .* `min` and `max`"):
        divfree.enforce_mass(rho, **keywords)
    with warnings.catch_warnings(action="error"):
        _, repair = divfree.enforce_mass(rho, method="nearest", return_report=True, **keywords)
    assert_close(repair.spilled, [0.8, 0.8])


RHO, U = np.ones((3, 5, 4)), np.ones((3, 2, 5, 4))


@pytest.mark.parametrize(
    ("function", "density", "keywords", "message"),
    [
        (divfree.check_mass, None, {}, "nothing to check"),
        (divfree.check_mass, RHO, dict(velocity=U), "Pass `dt` or `time`"),
        (divfree.check_mass, RHO, dict(velocity=U, momentum=U, dt=1), "Drop one"),
        (divfree.check_mass, RHO, dict(velocity=U[:2], dt=1), "`velocity` has the shape"),
        (divfree.check_mass, RHO, dict(velocity=U[:, :1], dt=1), "1 component in 2-D"),
        (divfree.check_mass, RHO[:, 1:], dict(velocity=U, dt=1), "`density` has the shape"),
        (divfree.check_mass, RHO, dict(velocity=U, dt=1, reference=RHO[..., 1:]), "`reference`"),
        (divfree.check_mass, RHO, dict(mass=1, reference=RHO), "one thing"),
        (divfree.check_mass, None, dict(velocity=U, mass=1), "about a density"),
        (divfree.enforce_mass, RHO, dict(mass="budget"), "`velocity` or `momentum`"),
        (divfree.enforce_mass, RHO, dict(mass="first", velocity=U, dt=1), "no other takes a flow"),
        (divfree.enforce_mass, RHO, dict(mass="last"), "not known"),
        (divfree.enforce_mass, RHO, dict(velocity=np.nan * U, dt=1), "target is not finite"),
    ],
)
def test_refusals(function, density, keywords, message):
    with pytest.raises(divfree.InputError, match=message):
        function(density, **GRID, **keywords)


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_repair_with_bounds_obeys_its_own_budget(name):
    rho, u, keywords = problem(name)
    keywords = keywords | dict(velocity=u, time=TIMES)
    fixed = divfree.enforce_mass(rho, min=1.9, max=2.1, **keywords)
    assert divfree.check_mass(fixed, **keywords).budget.max() < 1e-12


@pytest.mark.filterwarnings("ignore:the input flows")
@pytest.mark.parametrize("name", ["faces", "mesh_nodes"])
def test_a_uniform_flow_passes_along_walls_and_not_through_them(name):
    _, u, keywords = problem(name)
    for direction, verdict in ((1, 0), "pass"), ((0, 1), "violation"), ((1, 0.3), "violation"):
        if name == "faces":
            flow = tuple(0 * part + speed for part, speed in zip(u, direction, strict=True))
        else:
            flow = 0 * u + direction
        check = divfree.check_mass(velocity=flow, **keywords)
        assert check.verdict == verdict
        assert any("crosses the walls" in note for note in check.notes) == (verdict != "pass")


def test_a_rotation_along_an_uneven_curved_wall_passes():
    angles = np.cumsum(np.tile([1, 2], 12)) * np.pi / 18
    points = np.r_[[[0, 0]], np.c_[np.cos(angles), np.sin(angles)]]
    cells = np.array([[0, 1 + k, 1 + (k + 1) % 24] for k in range(24)])
    keywords = dict(axes="p,c", points=points, cells=cells, bc="wall")
    assert divfree.check_mass(velocity=points[:, ::-1] * [-1, 1], **keywords).verdict == "pass"


@pytest.mark.filterwarnings("ignore")
def test_what_is_left_of_a_periodic_gradient_passes():
    x, y = mesh(*2 * [np.arange(16) * np.pi / 8])
    keywords = dict(axes="c,x,y", spacing=1, bc="periodic", endpoint="distinct")
    left = divfree.project(np.array([np.cos(x + 2 * y), 2 * np.cos(x + 2 * y)]), **keywords)
    assert abs(left).max() < 1e-14
    assert divfree.check_mass(velocity=left, **keywords).verdict == "pass"
