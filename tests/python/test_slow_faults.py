"""That faults which are small in each frame are found, and that real solvers are not accused."""

import re

import divfree
import numpy as np
import pytest
from mesh_support import square
from support import mesh, noise

PI = np.pi


def carried(t, x, y):
    return np.sin(2 * PI * (x - 0.7 * t)) * np.cos(2 * PI * (y - 0.3 * t))


def numbers(note):
    return [float(word) for word in re.findall(r"\d+\.?\d*", note)]


@pytest.mark.parametrize(("offset", "dtype"), [(2, "f8"), (300, "f4")])
@pytest.mark.parametrize("grid", ["masked", "stretched"])
def test_a_local_leak_is_found_and_placed(grid, offset, dtype):
    line = np.linspace(0, 1, 40)
    if grid == "stretched":
        line = (np.tanh(4 * line - 2) / np.tanh(2) + 1) / 2
    t, x, y = mesh(np.arange(25) / 48, line, line)
    keywords = dict(axes="t,x,y", coords=2 * (line.round(6),), dt=1 / 48, location="nodes")
    keywords |= dict(velocity=(0.7 + 0 * t, 0.3 + 0 * t))
    if grid == "masked":
        keywords |= dict(mask=np.hypot(x[0] - 0.5, y[0] - 0.5) > 0.14)
    rho = offset + carried(t, x, y)
    assert divfree.check_mass(rho.astype(dtype), **keywords).verdict == "pass"
    leak = 0.2 * t * np.exp(-((x - 0.2) ** 2 + (y - 0.7) ** 2) / 0.01)
    check = divfree.check_mass((rho - leak).astype(dtype), **keywords)
    # The stretched grid has only 18 points in a wavelength at its middle.
    assert check.verdict == "violation" or (grid, check.verdict) == ("stretched", "cannot judge")
    assert "loses" in check.notes[-1]
    assert numbers(check.notes[-1])[:2] == pytest.approx([0.2, 0.7], abs=0.1)


@pytest.mark.parametrize(
    ("change", "verdict"),
    [(0, "pass"), (-0.05, "cannot judge")] + [(c, "violation") for c in (-0.2, 0.2, -0.7)],
)
def test_a_pattern_that_fades_over_a_long_run(change, verdict):
    """A solver with the minmod limiter would lose 10% here."""
    t, x = mesh(np.linspace(0, 10, 401), np.linspace(0, 1, 64))
    rho = 2 + np.sin(2 * PI * (x - t)) * (1 + change) ** (t / 10)
    line = dict(axes="t,x", spacing=1 / 63, dt=0.025, location="nodes")
    check = divfree.check_mass(rho, velocity=(np.ones_like(rho),), **line)
    assert check.verdict == verdict
    if change:
        assert ("gains" if change > 0 else "loses") in check.notes[-1]
        assert numbers(check.notes[-1])[0] == pytest.approx(100 * abs(change), rel=0.15)


SLOPES = {
    "central": None,
    "upwind": lambda behind, ahead: behind,
    "fromm": lambda behind, ahead: (behind + ahead) / 2,
    "minmod": lambda behind, ahead: np.median([behind, ahead, 0 * ahead], axis=0),
}


def solve(rho, faces, slope, ghosts, duration):
    """Finite volumes and a Runge-Kutta method of order 3 give 21 frames. No speed is negative."""
    h = 1 / len(rho)
    substeps = int(duration / 20 / h * 2 * sum(u.max() for u in faces)) + 1
    dt = duration / 20 / substeps

    def rate(rho):
        total = 0
        for a, u in enumerate(faces):
            padded = np.pad(rho.swapaxes(0, a), [(2, 2)] + (rho.ndim - 1) * [(0, 0)], ghosts)
            steps = np.diff(padded, axis=0)
            rise = slope(steps[:-2], steps[1:-1]) if slope else steps[1:-1]
            total -= np.diff(u * (padded[1:-2] + rise / 2).swapaxes(0, a), axis=a) / h
        return total

    frames = [rho]
    for step in range(1, 20 * substeps + 1):
        first = rho + dt * rate(rho)
        second = (3 * rho + first + dt * rate(first)) / 4
        rho = (rho + 2 * (second + dt * rate(second))) / 3
        frames += [rho] * (step % substeps == 0)
    return np.array(frames)


def check_solver(scheme, ghosts, shape, duration, pattern, loss=0):
    n = shape[0]
    edges = np.arange(n + 1) / n
    if len(shape) == 1:
        faces = (1 + 0.3 * np.sin(2 * PI * edges),)
    else:
        x, y = mesh(edges, edges)
        psi = 0.04 * np.sin(2 * PI * x) * np.sin(2 * PI * y) + 0.7 * y - 0.3 * x
        faces = n * np.diff(psi, axis=1), -n * np.diff(psi, axis=0)
    places = mesh(*len(shape) * [edges[1:] - 0.5 / n])
    rho = solve(2 + pattern(places[0], places[-1]), faces, SLOPES[scheme], ghosts, duration)
    rho = (rho.T * (1 - loss * np.linspace(0, 1, 21))).T
    u = tuple((np.delete(u, 0, a) + np.delete(u, -1, a)) / 2 + 0 * rho for a, u in enumerate(faces))
    keywords = dict(axes="t,x,y"[: 1 + 2 * len(shape)], spacing=1 / n, location="centres")
    bc = "periodic" if ghosts == "wrap" else "open"
    return divfree.check_mass(rho, velocity=u, dt=duration / 20, bc=bc, **keywords)


def wave(x, y):
    return np.sin(2 * PI * x + 1) * np.cos(2 * PI * y)


def bump(x, y):
    return np.exp(-((x - 0.6) ** 2 + (y - 0.6) ** 2) / 0.03)


@pytest.mark.parametrize("shape", [(128,), pytest.param((40, 40), marks=pytest.mark.slow)])
@pytest.mark.parametrize("ghosts", ["wrap", "edge"])
@pytest.mark.parametrize("scheme", SLOPES)
def test_a_solver_of_second_order_is_not_accused(scheme, ghosts, shape):
    for pattern in wave, bump:
        assert check_solver(scheme, ghosts, shape, 0.5, pattern).verdict != "violation"
        assert check_solver(scheme, ghosts, shape, 0.5, pattern, 0.05).verdict == "violation"


def test_copied_ghost_cells_are_named():
    check = check_solver("fromm", "edge", (128,), 0.3, bump)
    assert check.verdict == "cannot judge" and "ghost cells" in check.notes[-1]


@pytest.mark.parametrize(("error", "verdict"), [(0.03, "cannot judge"), (0.3, "violation")])
def test_wrong_values_at_an_open_side_do_not_pass(error, verdict):
    t, x = mesh(np.linspace(0, 0.5, 41), (np.arange(64) + 0.5) / 64)
    rho = 2 + np.sin(2 * PI * (x - t))
    rho[:, -1] += error
    keywords = dict(axes="t,x", spacing=1 / 64, dt=0.0125, location="centres")
    assert divfree.check_mass(rho, velocity=(1 + 0 * x,), **keywords).verdict == verdict


@pytest.mark.parametrize("domain", ["nodes", "centres", "stretched", "mesh", "cells"])
def test_the_drift_allows_for_the_error_of_a_sum(domain):
    """The integral of this density over the unit square does not change."""
    edges = np.linspace(0, 1, 25) ** (1.5 if domain == "stretched" else 1)
    if domain in ("mesh", "cells"):
        points, cells, _ = square(24)
        x, y = (points if domain == "mesh" else points[cells].mean(1)).T
        keywords = dict(axes="t,p", points=points, cells=cells)
    else:
        location = "centres" if domain == "centres" else "nodes"
        x, y = mesh(*2 * [edges if location == "nodes" else (edges[1:] + edges[:-1]) / 2])
        keywords = dict(axes="t,x,y", coords=(edges, edges), location=location)
    rho = np.array([k * np.exp(k * x) / np.expm1(k) * 2 * y for k in np.linspace(0.5, 3, 6)])
    exact = divfree.check_mass(rho, **keywords)
    # On this mesh the sum drifts as steadily as a leak, and only the size of its error is known.
    assert exact.verdict == ("cannot judge" if "cells" in keywords else "pass")
    assert exact.drift.max() > 1e-5
    assert divfree.check_mass(rho, tol=1e-6, **keywords).verdict == "violation"
    lossy = (rho.T * np.linspace(1, 0.99, 6)).T
    assert divfree.check_mass(lossy, **keywords).verdict == "violation"
    noisy = divfree.check_mass(rho + 0.3 * noise(*rho.shape), **keywords)
    assert noisy.verdict == "violation"


def test_a_density_that_flows_through_a_wall():
    """As much leaves as enters, and the density is uniform, so only the walls show it."""
    t, x, y = mesh(np.arange(3.0), *2 * [np.linspace(0, 1, 24)])
    keywords = dict(axes="t,x,y", spacing=1 / 23, dt=0.01, location="nodes", bc="wall")
    check = divfree.check_mass(2 + 0 * t, velocity=(1 + 0 * x, 0 * y), **keywords)
    assert check.verdict == "violation" and "crosses the walls" in check.notes[-1]
    assert check.findings["continuity"].value == pytest.approx(0.5, rel=0.1)


def test_a_slowly_damped_wave_does_not_pass():
    """The loss of 5% is 0.3% of the terms, which rounding to float32 could explain."""
    t, x = mesh(np.linspace(0, 3, 61), np.arange(32) / 32)
    u = np.cos(2 * PI * x) * np.cos(5 * t)
    keywords = dict(axes="t,x", spacing=1 / 32, dt=0.05, bc="periodic", endpoint="distinct")
    keywords |= dict(equation=f"u_tt = {(2.5 / PI) ** 2}*u_xx")
    assert divfree.check_pde((1002 + u).astype("f4"), **keywords).verdict == "pass"
    damped = divfree.check_pde((1002 + u * (1 - t / 60)).astype("f4"), **keywords)
    assert damped.verdict == "cannot judge" and "adds up over time" in damped.notes[-1]


@pytest.mark.filterwarnings("ignore")
def test_a_result_with_a_source_passes_though_little_of_its_input_is_left():
    x, y = mesh(*2 * [(np.arange(24) + 0.5) / 24])
    keywords = dict(axes="c,x,y", spacing=1 / 24, bc="wall", location="centres")
    keywords |= dict(mask=np.hypot(x - 0.5, y - 0.5) > 0.2)
    u = noise(2, 24, 24)
    gradient = u - divfree.project(u, **keywords)
    source = 1e-6 * (x - 0.5) * (y - 0.5)
    result = divfree.project(gradient, source=source, **keywords)
    assert (
        divfree.check_mass(velocity=result, source=source, tol=1e-9, **keywords).verdict == "pass"
    )


def test_a_wrong_coefficient_does_not_pass_on_a_wide_floor():
    """The residual is 1.4% of the terms, and too few points leave a floor of 4%."""
    x = np.linspace(0, 1, 8)
    keywords = dict(axes="x", coords=(x,), location="nodes")
    assert divfree.check_pde(np.sin(4 * x), equation="u_xx+16*u", **keywords).verdict == "pass"
    wrong = divfree.check_pde(np.sin(4 * x), equation="1.04*u_xx+16*u", **keywords)
    assert wrong.verdict == "cannot judge" and "coefficient" in wrong.notes[-1]


def test_a_condition_needs_no_equation():
    x = np.linspace(0, 1, 30)
    keywords = dict(axes="x", coords=(x,), location="nodes")
    check = divfree.check_pde(x**2, neumann="2*x*nx", **keywords)
    assert check.verdict == "pass" and check.residual is None
    assert divfree.check_pde(x**2, neumann="0", **keywords).verdict == "violation"
