"""Verdicts on steady flows: a density that has one frame, and a leak that only its sum shows."""

import re

import divfree
import numpy as np
import pytest
from mesh_support import square
from support import mesh

CENTRES = (np.arange(48) + 0.5) / 48
SQUARE = dict(axes="c,x,y", spacing=1 / 48, location="centres")


def lone_frame(loss, supplied=0, **keywords):
    """The mass flux is 1 − loss · x, along x."""
    x, y = mesh(CENTRES, CENTRES)
    rho = 1 + x * y / 2
    velocity = np.array([(1 - loss * x) / rho, 0 * x])
    source = np.full_like(x, supplied)
    return divfree.check_mass(
        rho, velocity=velocity, source=source, mass=1.125, **SQUARE, **keywords
    )


def test_the_flow_of_a_lone_frame_is_judged_as_steady():
    assert lone_frame(0).verdict == "pass"
    assert lone_frame(0.5, supplied=-0.5).verdict == "pass"
    check = lone_frame(0.5)
    assert (check.findings["drift"].verdict, check.verdict) == ("pass", "cannot judge")
    assert check.continuity > 0.3
    assert "steady" in check.notes[-1]
    assert lone_frame(0.5, tol=1e-3).verdict == "violation"


def test_a_lone_frame_that_balances_only_as_its_grid_allows_passes():
    x, y = mesh(CENTRES, CENTRES)
    rho = 2 + np.sin(3 * x + y)
    flux = np.array([3 * np.sin(2 * x) * np.cos(3 * y), -2 * np.cos(2 * x) * np.sin(3 * y)])
    check = divfree.check_mass(rho, velocity=flux / rho, **SQUARE)
    assert check.verdict == "pass"
    assert 1e-6 < check.continuity < check.findings["continuity"].floor
    flux[0, 5, 7] = np.nan
    assert divfree.check_mass(rho, velocity=flux / rho, **SQUARE).verdict == "violation"


def fading(x, loss):
    return 1 - loss * (1 + np.tanh((x - 0.75) / 0.08)) / 2


def past_a_sphere(loss):
    x = np.array(mesh(CENTRES, CENTRES, CENTRES))
    arm, radius = x - 0.5, 0.15
    r = np.linalg.norm(arm, axis=0)
    u = -1.5 * radius**3 * arm[0] * arm / r**5
    u[0] = (u[0] + 1 + radius**3 / (2 * r**3)) * fading(x[0], loss)
    keywords = SQUARE | dict(axes="c,x,y,z", solid=r < radius)
    return divfree.check_mass(velocity=u * (r > radius), **keywords)


def along_a_channel(loss):
    points, cells, _ = square(12)
    x, y = points.T
    u = np.c_[6 * y * (1 - y) * fading(x, loss), 0 * x]
    keywords = dict(axes="p,c", points=points * [8, 1], cells=cells, bc="y=noslip")
    return divfree.check_mass(velocity=u, **keywords)


@pytest.mark.parametrize(("flow", "loss"), [(past_a_sphere, 0.2), (along_a_channel, 0.5)])
def test_a_leak_within_the_floor_is_found_by_the_net_outflow(flow, loss):
    assert flow(0).verdict != "violation"
    check = flow(loss)
    residual = check.findings["residual"]
    assert (check.verdict, residual.value < residual.floor) == ("violation", True)
    net = re.search(r"net outflow of (\S+),", " ".join(check.notes))
    assert float(net[1]) == pytest.approx(-loss, rel=0.02)


@pytest.mark.parametrize("location", ["nodes", "centres"])
@pytest.mark.parametrize("cells_across", [2, 3, 4, 7])
def test_an_inlet_that_few_points_cross_is_not_accused(cells_across, location):
    """A jet widens fourfold. The sum over its inlet is off by up to a quarter."""
    h = 1 / cells_across
    shift = 0.5 if location == "centres" else 0
    x, y = mesh((np.arange(40 / h) + shift) * h, (np.arange(-3 / h, 3 / h) + shift) * h)
    width, slope = 2.5 + 1.5 * np.tanh((x - 20) / 4), 0.375 / np.cosh((x - 20) / 4) ** 2
    across = (y - 0.5) / width
    u = np.maximum(1 - 4 * across**2, 0) / width
    keywords = dict(axes="c,x,y", spacing=h, location=location)
    check = divfree.check_mass(velocity=np.array([u, u * across * slope]), **keywords)
    assert check.verdict != "violation"
