"""That a small, steady loss of the total never passes in a closed box, with or without a flow."""

import re

import divfree
import numpy as np
import pytest
from mesh_support import square
from support import mesh

PI = np.pi
TIMES = np.linspace(0, 1, 11)
pytestmark = pytest.mark.filterwarnings("ignore")


def standing_wave(t, x, y):
    rho = 1 + 0.3 * np.cos(PI * x) * np.cos(PI * y) * np.cos(3 * t)
    speed = 0.45 / PI * np.sin(3 * t) / rho
    return rho, (speed * np.sin(PI * x) * np.cos(PI * y), speed * np.cos(PI * x) * np.sin(PI * y))


def carried_blob(t, x, y):
    rho = np.exp(3 * (np.cos(2 * PI * (x - t / 2)) + np.cos(2 * PI * (y - t / 4)) - 2))
    return rho, (0.5 + 0 * rho, 0.25 + 0 * rho)


def checks(domain, n, loss):
    """Those of the density alone, and of the density with its flow."""
    line = np.linspace(0, 1, n + 1)
    keywords = dict(time=TIMES, bc="wall")
    if domain in ("mesh", "cells"):
        points, cells, _ = square(n)
        t, (x, y) = TIMES[:, None], (points if domain == "mesh" else points[cells].mean(1)).T
        keywords |= dict(axes="t,p", points=points, cells=cells)
    else:
        if domain == "periodic":
            line += 0.06 * np.sin(2 * PI * line)
            keywords |= dict(bc="periodic", endpoint="repeated")
        t, x, y = mesh(TIMES, line, line)
        keywords |= dict(axes="t,x,y", coords=(line, line), location="nodes")
    rho, u = (carried_blob if domain == "periodic" else standing_wave)(t, x, y)
    rho = (rho * (1 - loss * t)).astype("f4")
    return divfree.check_mass(rho, **keywords), divfree.check_mass(rho, velocity=u, **keywords)


@pytest.mark.parametrize(
    ("domain", "n"), [("grid", 11), ("grid", 24), ("periodic", 32), ("mesh", 10), ("cells", 11)]
)
def test_a_small_loss_does_not_pass_and_exact_data_is_not_accused(domain, n):
    assert all(check.verdict != "violation" for check in checks(domain, n, 0))
    for loss in 0.001, 0.01:
        alone, with_flow = checks(domain, n, loss)
        assert alone.verdict != "pass" and with_flow.findings["budget"].verdict != "pass"


@pytest.mark.parametrize("domain", ["mesh", "cells"])
def test_a_very_coarse_mesh_accuses_no_exact_data_and_passes_no_large_loss(domain):
    for n in range(4, 10):
        assert all(check.verdict != "violation" for check in checks(domain, n, 0)), n
        assert checks(domain, n, 0.05)[0].verdict == "violation", n


@pytest.mark.parametrize(("domain", "n", "loss"), [("grid", 11, 0.001), ("cells", 11, 0.008)])
def test_a_flow_does_not_excuse_a_loss(domain, n, loss):
    for check, key in zip(checks(domain, n, loss), ["drift", "budget"], strict=True):
        finding = check.findings[key]
        assert check.verdict == finding.verdict == "violation"
        assert finding.floor < finding.value == pytest.approx(loss, rel=0.2)


def test_the_balances_clear_an_exact_density_whose_sum_drifts():
    alone, with_flow = checks("mesh", 12, 0)
    assert alone.drift.max() > 1e-3
    assert (alone.verdict, with_flow.verdict) == ("cannot judge", "pass")
    assert checks("mesh", 7, 0)[1].verdict != "violation"


def test_a_loss_that_the_error_of_the_sum_hides_is_measured():
    """The sum of the exact density rises by 0.5%."""
    assert checks("periodic", 32, 0)[0].verdict == "pass"
    check = checks("periodic", 32, 0.01)[0]
    assert check.verdict == "cannot judge"
    assert float(re.search(r"falls by about ([\d.]+)%", check.notes[0])[1]) == pytest.approx(1, 0.1)


@pytest.mark.parametrize("speed", [0.003, 0.02, 0.37])
@pytest.mark.parametrize("shape", ["jump", "kink"])
def test_a_front_between_the_points_is_not_accused(shape, speed):
    """The sum changes as the front moves, and does so steadily if it stays between two points."""
    t, x = mesh(TIMES, np.arange(32) / 32)
    distance = np.abs((x - speed * t - 0.004) % 1 - 0.5)
    rho = 0.1 + (distance < 0.11 if shape == "jump" else np.maximum(0, 1 - distance / 0.11))
    keywords = dict(axes="t,x", spacing=1 / 32, time=TIMES, bc="periodic", endpoint="distinct")
    check = divfree.check_mass(rho, velocity=(speed + 0 * x,), **keywords)
    assert check.findings["budget"].verdict != "violation"
