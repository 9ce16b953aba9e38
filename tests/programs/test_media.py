"""--density, --source and --weight on grids."""

import numpy as np
import pytest
from support import (
    assert_close,
    fourier_divergence,
    least_change,
    load,
    mesh,
    noise,
    project,
    refusal,
    save,
    smooth_divergence,
)

TIMES = np.array([0, 0.1, 0.25, 0.3, 0.5])
X, Y = mesh(np.arange(9) * 2 * np.pi / 9, np.arange(7) * 2 * np.pi / 7)
STEPS = [2 * np.pi / 9, 2 * np.pi / 7]
DENSITY = np.array([2 + np.sin(X - 3 * t) * np.cos(Y) for t in TIMES])
GRID = "--spacing 2*pi/9,2*pi/7 --bc periodic"
OPTIONS = f"--field u --axes t,c,x,y {GRID} --density rho"


def continuous(u):
    rates = np.gradient(DENSITY, TIMES, axis=0, edge_order=2)
    return [
        least_change(frame, lambda v, rho=rho: fourier_divergence(rho * v, STEPS), rho, -rate)
        for frame, rho, rate in zip(u, DENSITY, rates)
    ]


@pytest.mark.parametrize(("ranks", "per_frame"), [(1, 1), (2, 1), (3, 3)])
def test_continuity_with_the_least_change_in_kinetic_energy(ranks, per_frame):
    u = noise(5, 2, 9, 7)
    save(u=u, rho=DENSITY, t=TIMES)
    project(f"{OPTIONS} --time t --ranks-per-frame {per_frame}", ranks)
    assert_close(load(), continuous(u), 1e-8)
    project(f"{OPTIONS} --time t --frames 3:4", ranks)
    assert_close(load(), continuous(u)[3:4], 1e-8)


def test_the_density_changes_across_the_files_of_a_series_and_may_be_a_scaled_channel():
    u = noise(5, 2, 9, 7)
    for k, t in enumerate(TIMES):
        save(f"s{k}.h5", q=[(DENSITY[k] - 2) / 10, *u[k]], t=t)
    options = f"--field q[c=1:] --density q[c=0] --axes c,x,y {GRID} --scale 10,1,1 --offset 2,0,0"
    project(f"{options} --time t --frames 2:", 2, " ".join(f"s{k}.h5" for k in range(5)), "fixed/")
    assert_close([load("q", f"fixed/s{k}.h5")[1:] for k in (2, 3, 4)], continuous(u)[2:], 1e-8)


def test_a_drifting_mass_is_refused_unless_it_is_rounding_or_allowed():
    save(u=noise(5, 2, 9, 7), rho=DENSITY + 0.01 * TIMES[:, None, None], t=TIMES)
    message = refusal(f"in.h5 {OPTIONS} --time t -o out.h5", 2)
    assert f"drifts by {0.04 * np.pi**2:.6g}" in message and "enforce_mass" in message
    assert project(f"{OPTIONS} --time t --balance")["source"]["adjustment"] == pytest.approx(0.01)
    save(u=noise(5, 2, 9, 7), rho=DENSITY)
    assert "--dt" in refusal(f"in.h5 {OPTIONS} -o new.h5")
    save(u=noise(5, 2, 9, 7), rho=DENSITY.astype(np.float32), t=TIMES)
    assert 0 < project(f"{OPTIONS} --time t")["source"]["adjustment"] < 1e-5


@pytest.mark.parametrize("contrast", [2, 1000])
def test_a_steady_density_on_faces_is_the_mean_of_two_cells(contrast):
    rho = np.where(noise(8, 6, seed=3) > 0, contrast, 1.0)
    save(u=noise(2, 8, 6), rho=rho)
    project("--field u --axes c,x,y --spacing 1 --location faces --bc periodic --density rho", 2)
    on_faces = np.array([rho + np.roll(rho, 1, axis) for axis in (0, 1)]) / 2

    def balance(v):
        return sum(np.roll(m, -1, axis) - m for axis, m in enumerate(on_faces * v))

    assert_close(load(), least_change(noise(2, 8, 6), balance, on_faces), 1e-6)


@pytest.mark.parametrize("amplitude", [0, 1e-9, 1])
def test_a_source_is_reached_from_any_input(amplitude):
    x, y = mesh(np.linspace(0, 1, 13), np.linspace(0, 1, 9))
    source = 1 + x - 2 * y
    save(u=amplitude * noise(2, 13, 9), s=source)
    options = "--field u --axes c,x,y --spacing 1/12,1/8 --source s"
    project(options, 3)
    assert_close(smooth_divergence(load(), [1 / 12, 1 / 8]), source, 1e-8)
    message = refusal(f"in.h5 {options} --bc wall --location nodes -o new.h5")
    assert "source totals 0.5" in message


def test_trusted_values_move_less():
    u, weight = noise(2, 9, 7), np.where(X < 3, 1e4, 1)
    save(u=u, w=weight)
    project(f"--field u --axes c,x,y {GRID} --scheme central2 --weight w", 2)

    def balance(v):
        return sum(
            (np.roll(m, -1, a) - np.roll(m, 1, a)) / h for a, (m, h) in enumerate(zip(v, STEPS))
        )

    assert_close(load(), least_change(u, balance, weight), 1e-6)
    project(f"--field u --axes c,x,y {GRID} --scheme central2", output="plain.h5")
    assert np.std((load() - u)[:, X < 3]) < np.std((load(path="plain.h5") - u)[:, X < 3])


@pytest.mark.parametrize("option", ["--density", "--weight"])
def test_a_medium_must_be_positive(option):
    bad = np.ones((9, 7))
    bad[6, 2] = -0.5
    save(u=noise(2, 9, 7), bad=bad)
    message = refusal(f"in.h5 --field u --axes c,x,y {GRID} {option} bad -o out.h5", 2)
    assert "/bad in 'in.h5' holds -0.5 at index [6, 2], where it must be positive" in message


@pytest.mark.parametrize("outside", [0, np.nan])
def test_densities_outside_a_moving_mask_are_not_used(outside):
    t, x, y = mesh(np.arange(5), np.arange(14), np.arange(10))
    inside = np.hypot(x - 4 - t, y - 4.5) > 2.2
    save(u=np.ones((5, 2, 14, 10)), rho=np.where(inside, 1, outside), mask=inside)
    assert (
        project("--field u --axes t,c,x,y --spacing 1 --dt 1 --density rho --mask mask", 2)[
            "change"
        ]
        == 0
    )
