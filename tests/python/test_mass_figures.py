"""The figures of each frame from Python, against the program's."""

import divfree
import numpy as np
import pytest
from cases import run_program
from support import noise
from test_mass_budget import PROBLEMS, TIMES, problem

FIGURES = ("mass", "kinetic_energy", "enstrophy", "divergence_rms", "divergence_max")
BY_NAME = ("momentum", "angular_momentum", "flux", "outlet_flux")


def near(values):
    return pytest.approx(np.array(values, float), rel=1e-10, abs=1e-12, nan_ok=True)


def assert_same_figures(figures, frames):
    for key in FIGURES:
        assert getattr(figures, key) == near(frames.get(key, np.full(len(TIMES), np.nan))), key
    for key in BY_NAME:
        assert getattr(figures, key) == {a: near(b) for a, b in frames.get(key, {}).items()}, key
    if "spectrum" in frames:
        assert figures.spectrum == near(frames["spectrum"])
    else:
        assert figures.spectrum is None


@pytest.mark.parametrize("name", PROBLEMS)
def test_the_figures_of_a_prediction_and_its_reference_agree_with_the_program(name):
    rho, u, keywords = problem(name)
    truth = tuple(part[::-1] for part in u) if isinstance(u, tuple) else u[::-1]
    keywords = keywords | dict(velocity=u, time=TIMES, reference=2 * rho, reference_flow=truth)
    check = divfree.check_mass(rho, **keywords)
    report = run_program("check_mass", code=1, density=rho, **keywords)
    assert_same_figures(check, report["frames"])
    assert_same_figures(check.reference, report["frames"]["reference"])
    assert check.error == {
        "density": near(5 * [0.5]),
        "flow": near(report["frames"]["error"]["flow"]),
    }
    assert {name: outlet.area for name, outlet in check.outlets.items()} == {
        name: outlet["area"] for name, outlet in report.get("outlets", {}).items()
    }


def test_a_flow_alone_takes_a_reference_that_serves_every_frame():
    u = noise(2, 3, 2, 8, 6)
    grid = dict(axes="n,t,c,x,y", spacing=0.5, bc="periodic", endpoint="distinct")
    check = divfree.check_mass(velocity=u, reference=u[1, 2], **grid)
    assert check.kinetic_energy == near((u**2).sum((2, 3, 4)) / 8)
    assert check.spectrum.sum(-1) == near(check.kinetic_energy)
    assert check.wavenumbers == near(np.pi / 2 * np.arange(check.spectrum.shape[-1]))
    assert check.reference.enstrophy == near(np.full((2, 3), check.enstrophy[1, 2]))
    assert (check.error["flow"] == 0).tolist() == [[False] * 3, [False, False, True]]
    with pytest.raises(divfree.InputError, match="`reference` has the shapes"):
        divfree.check_mass(velocity=u, reference=u[..., 1:], **grid)


def test_a_density_alone_has_no_figures_of_a_flow():
    check = divfree.check_mass(np.ones((2, 5)), axes="t,x", spacing=1)
    assert np.isnan(check.kinetic_energy).all() and check.mass.tolist() == [5, 5]
    assert (check.momentum, check.error, check.reference, check.spectrum) == ({}, {}, None, None)
