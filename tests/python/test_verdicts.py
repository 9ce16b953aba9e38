"""That floors excuse exact data, and that noise, offsets and coarse grids excuse no fault."""

import divfree
import numpy as np
import pytest
import verdict_trial
from mesh_support import square
from support import mesh, noise

PI = np.pi
X, Y = mesh(*2 * [np.arange(32) * PI / 16])
BOX = dict(spacing=PI / 16, bc="periodic", endpoint="distinct")
VORTEX = np.array([np.sin(X) * np.cos(Y), -np.cos(X) * np.sin(Y)])


@pytest.mark.slow
@pytest.mark.parametrize("checker", ["check_mass", "check_pde"])
def test_the_trial(checker):
    outcomes = verdict_trial.run(checker)
    exact = [o for o in outcomes if o.fault == "exact"]
    serious = [o for o in outcomes if o.fault not in ("exact", "loss of 1%")]
    assert len(exact) >= 100 and len(outcomes) - len(exact) >= 400
    assert [o.label for o in exact if o.report.verdict == "violation"] == []
    assert [(o.label, o.fault) for o in serious if o.report.verdict == "pass"] == []
    assert np.mean([o.report.verdict != "cannot judge" for o in outcomes if o.is_resolved]) >= 0.95
    for outcome in outcomes:
        assert outcome.report.notes or outcome.report.verdict != "cannot judge", outcome.label


@pytest.mark.parametrize("size", [0.05, 100])
@pytest.mark.parametrize("domain", ["spectral", "central2", "mesh"])
def test_noise_does_not_raise_its_own_floor(domain, size):
    if domain == "mesh":
        points, cells, _ = square(20)
        x, y = 3 * points.T
        u = np.array([np.sin(x) * np.cos(y), -np.cos(x) * np.sin(y)])
        keywords = dict(axes="c,p", points=points, cells=cells)
    else:
        u, keywords = VORTEX, dict(axes="c,x,y", scheme=domain, **BOX)
    clean = divfree.check_mass(velocity=u, **keywords)
    noisy = divfree.check_mass(velocity=u + size * noise(*u.shape), **keywords)
    assert (clean.verdict, noisy.verdict) == ("pass", "violation")
    assert noisy.findings["residual"].floor < 1.5 * clean.findings["residual"].floor + 0.01
    found = float(noisy.notes[-1].split("noise of about ")[1].split()[0])
    assert found == pytest.approx(size, rel=0.25)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("scheme", ["spectral", "central2"])
def test_turbulence_that_the_grid_does_not_resolve_is_not_taken_for_noise(scheme):
    kx, ky = mesh(*2 * [np.fft.fftfreq(256, 1 / 256)])
    k = np.hypot(kx, ky)
    psi = np.fft.fft2(noise(256, 256)) * np.maximum(k, 1) ** (-7 / 3) * (k < 100)
    u = np.fft.ifft2([1j * ky * psi, -1j * kx * psi]).real[:, ::4, ::4]
    check = divfree.check_mass(velocity=u, axes="c,x,y", scheme=scheme, **BOX)
    assert check.verdict == "cannot judge" and "spacing of the points" in check.notes[-1]


def test_a_tolerance_for_a_divergence_is_a_requirement():
    u = np.array([2 * np.sin(X) * np.cos(2 * Y), -np.cos(X) * np.sin(2 * Y)])
    keywords = dict(axes="c,x,y", scheme="central2", **BOX)
    assert divfree.check_mass(velocity=u, **keywords).verdict == "pass"
    strict = divfree.check_mass(velocity=u, tol=1e-6, **keywords)
    residual = strict.findings["residual"]
    assert strict.verdict == "violation" and residual.value < residual.floor
    assert "within its floor" in strict.notes[-1]
    projected = divfree.project(u, **keywords)
    assert divfree.check_mass(velocity=projected, tol=1e-6, **keywords).verdict == "pass"


@pytest.mark.parametrize("offset", [2, 1000, -1000])
@pytest.mark.parametrize("scheme", ["spectral", "central2"])
def test_an_offset_hides_no_frozen_pattern(scheme, offset):
    """Under central2, the error in this flow's divergence, times 1000, outweighs the pattern."""
    psi = np.sin(X) * np.sin(2 * Y)
    u = np.array([2 * np.sin(X) * np.cos(2 * Y), -np.cos(X) * np.sin(2 * Y)])
    keywords = dict(axes="t,c,x,y", velocity=u, dt=0.05, scheme=scheme, **BOX)
    assert divfree.check_mass(offset + np.array(3 * [psi]), **keywords).verdict == "pass"
    frozen = offset + np.array(3 * [np.sin(X + Y)])
    assert divfree.check_mass(frozen, **keywords).verdict == "violation"


@pytest.mark.parametrize("checker", ["check_mass", "check_pde"])
@pytest.mark.parametrize(
    ("times", "stored", "verdict"),
    [
        (1000 + np.arange(31) / 100, lambda t: t.astype("f4"), "pass"),
        (np.arange(31) / 60, lambda t: t.round(4), "pass"),
        (1e4 + np.arange(31) / 300, lambda t: t.astype("f4"), "cannot judge"),
    ],
)
def test_rounded_times_are_allowed_for_or_named(checker, times, stored, verdict):
    """check_pde finds the equal steps again, so it can judge them all."""
    t, x = mesh(times, np.arange(128) / 128)
    rho = 2 + np.sin(2 * PI * (x - 0.5 * t))
    keywords = dict(BOX, axes="t,x", spacing=1 / 128, time=stored(times))
    if checker == "check_mass":
        check = divfree.check_mass(rho, velocity=0.5 + 0 * x, **keywords)
    else:
        check = divfree.check_pde(rho, equation="u_t + u_x/2", **keywords)
        verdict = "pass"
    assert check.verdict == verdict
    assert verdict == "pass" or "rounding of the times" in check.notes[-1]


def test_rounded_coordinates_of_a_stretched_line_are_allowed_for_or_named():
    s = np.linspace(0, 1, 64)
    line = 0.25 - 0.25 * np.cos(PI * s) + 0.5 * s
    t, x = mesh(np.linspace(0, 1, 11), line)
    u = np.exp(-0.1 * PI**2 * t) * np.sin(PI * x)
    keywords = dict(axes="t,x", coords=(line.round(6),), dt=0.1, initial="sin(pi*x)")
    assert divfree.check_pde(u, equation="u_t = 0.1*u_xx", **keywords).verdict == "pass"
    assert divfree.check_pde(u, equation="u_t = 0.12*u_xx", **keywords).verdict == "violation"
    coarse = divfree.check_pde(
        u, equation="u_t = 0.1*u_xx", **keywords | {"coords": (line.round(4),)}
    )
    assert coarse.verdict == "cannot judge" and "rounding of the coordinates" in coarse.notes[-1]


def test_a_slow_loss_does_not_pass_on_a_coarse_grid():
    t, x = mesh(np.linspace(0, 10, 101), np.arange(8) / 8)
    wave = np.sin(2 * PI * (x - t))
    keywords = dict(BOX, axes="t,x", spacing=1 / 8, dt=0.1, equation="u_t + u_x")
    assert divfree.check_pde(wave, **keywords).verdict == "pass"
    lossy = divfree.check_pde(wave * (1 - 0.005 * t), **keywords)
    assert lossy.verdict == "cannot judge" and "adds up over time" in lossy.notes[-1]


@pytest.mark.parametrize("flux", ["central", "upwind"])
def test_the_output_of_a_second_order_solver_passes(flux):
    """Finite volumes and Heun's method carry a density, and the flow is averaged to the centres."""
    h, dt = PI / 16, 0.05
    corners = mesh(*2 * [np.arange(33) * h])
    psi = 0.2 * np.sin(corners[0]) * np.sin(corners[1]) + 0.5 * corners[1] - 0.3 * corners[0]
    faces = np.diff(psi, axis=1)[:-1] / h, -np.diff(psi, axis=0)[:, :-1] / h

    def rate(rho):
        total = 0
        for a, u in enumerate(faces):
            before, further = np.roll(rho, 1, a), np.roll(rho, 2, a)
            low = u * ((before + rho) / 2 if flux == "central" else 1.5 * before - 0.5 * further)
            total += (low - np.roll(low, -1, a)) / h
        return total

    frames = [2 + np.sin(X) * np.cos(Y + 1)]
    for _ in range(20):
        guess = frames[-1] + dt * rate(frames[-1])
        frames.append((frames[-1] + guess + dt * rate(guess)) / 2)
    u = tuple((u + np.roll(u, -1, a)) / 2 for a, u in enumerate(faces))
    check = divfree.check_mass(np.array(frames[::4]), velocity=u, axes="t,x,y", dt=4 * dt, **BOX)
    assert check.verdict == "pass" and check.findings["continuity"].value > 1e-3


@pytest.mark.filterwarnings("ignore")
def test_a_flow_that_was_given_a_source_passes_with_it():
    source, keywords = np.sin(X) * np.cos(Y), dict(axes="c,x,y", **BOX)
    u = divfree.project(noise(2, 32, 32), source=source, **keywords)
    assert divfree.check_mass(velocity=u, source=source, tol=1e-9, **keywords).verdict == "pass"
    assert divfree.check_mass(velocity=u, tol=1e-9, **keywords).verdict == "violation"
    rho = 2 + np.arange(4)[:, None, None] * source / 10
    at_rest = dict(keywords, axes="t,c,x,y", velocity=0 * u, dt=0.1)
    assert divfree.check_mass(rho, source=source, **at_rest).verdict == "pass"
    assert divfree.check_mass(rho, source=-source, **at_rest).verdict == "violation"


@pytest.mark.parametrize("is_computed_at_rounded", [False, True])
@pytest.mark.parametrize("decimals", [3, 4])
def test_a_uniform_line_that_was_printed_is_allowed_for(decimals, is_computed_at_rounded):
    line = 1 + np.arange(64) * PI / 32
    printed = line.round(decimals)
    t, x = mesh(np.linspace(0, 1, 21), printed if is_computed_at_rounded else line)
    keywords = dict(axes="t,x", coords=(printed,), dt=0.05, bc="open")
    assert divfree.check_pde(np.sin(x - t), equation="u_t+u_x", **keywords).verdict == "pass"
    wrong = divfree.check_pde(np.sin(x - t), equation="u_t+1.1*u_x", **keywords)
    assert wrong.verdict == "violation"
