"""reparam_polar against Kepler's closed form and SciPy's least squares."""

from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
from kepler import TILT, evenly, kepler, without
from scipy.integrate import fixed_quad
from scipy.interpolate import BarycentricInterpolator
from scipy.optimize import least_squares
from support import ROOT, assert_close, load, noise, project, refusal, run, save
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

reparam = partial(project, program="reparam_polar")
TIMES = np.linspace(0, 2 * np.pi, 401)


def size(vectors):
    return np.linalg.norm(vectors, axis=-1)


def momentum():
    r, v = load("position"), load("velocity")
    if r.shape[-1] == 3:
        return np.cross(r, v)
    return r[..., 0] * v[..., 1] - r[..., 1] * v[..., 0]


def test_exact_radii_give_the_kepler_orbit():
    r, v = kepler(TIMES)
    save(r=size(r))
    report = reparam("--radius r --dt 2*pi/400 --angular-momentum 2 --particle-mass 2.5 --mu 1")
    assert size(load("position") - r).max() < 1e-8
    assert_close(load("velocity"), v, 1e-5)
    assert np.abs(2.5 * momentum() / 2 - 1).max() < 1e-13
    assert report["drift"]["after"] < 1e-13 and "before" not in report["drift"]
    assert report["energy_drift"]["after"] < 1e-5
    assert np.array_equal(load("r"), size(r))


def test_uneven_times_a_first_angle_and_a_clockwise_turn():
    times = TIMES + 0.004 * np.sin(1e3 * TIMES)
    r = kepler(times)[0]
    save(r=size(r), t=times + 1e4)
    reparam("--radius r --time t --angular-momentum -0.8 --phi0 pi/2")
    assert_close(load("position"), r[:, ::-1], 1e-7)


@pytest.mark.parametrize("keep", ["nearest", "radius", "path"])
def test_batches_are_the_same_on_any_ranks(keep):
    es = np.array([0, 0.2, 0.4, 0.6])
    times = np.array([TIMES + k for k in range(4)])
    r = np.array([kepler(t, e)[0] for t, e in zip(times, es)]) @ TILT
    save(x=r.transpose(2, 1, 0), t=times)
    results = []
    for ranks in (1, 2, 3):
        report = reparam(f"--position x --time t --keep {keep} --mu 1", ranks)
        results.append((report["samples"], load("position").tolist(), load("velocity").tolist()))
    assert results[0] == results[1] == results[2]
    assert_close(load("position").transpose(2, 1, 0), r, 1e-7)
    assert_close(report["samples"]["angular_momentum"], np.sqrt(1 - es**2), 1e-8)
    assert_close(report["samples"]["normal"], [np.cross(*TILT)] * 4)


def nearest_by_scipy(times, points, rate=None, phi0=None):
    """Fits log r, φ₀ and L / m, with the angles integrated from the start. Points are complex."""
    firsts = np.clip(np.arange(len(times) - 1) - 2, 0, len(times) - 6)
    bases = [BarycentricInterpolator(times[k : k + 6], np.eye(6)) for k in firsts]

    def orbit(unknowns):
        log_r, start, own_rate = unknowns[:-2], *unknowns[-2:]
        steps = [
            fixed_quad(lambda t, f=basis, y=log_r[k : k + 6]: np.exp(-2 * f(t) @ y), a, b, n=4)[0]
            for basis, k, a, b in zip(bases, firsts, times, times[1:])
        ]
        angles = (start if phi0 is None else phi0) + (rate or own_rate) * np.cumsum([0, *steps])
        return np.exp(log_r + 1j * angles)

    guess = [*np.log(np.abs(points)), np.angle(points[0]), 0.9]
    tight = dict(jac="3-point", xtol=1e-15, ftol=1e-15, gtol=1e-15)
    return orbit(least_squares(lambda x: (orbit(x) - points).view(float), guess, **tight).x)


@pytest.mark.parametrize(
    ("options", "given"),
    [
        ("", {}),
        ("--angular-momentum 1.9 --particle-mass 2", dict(rate=0.95)),
        ("--phi0 0.1-4*pi", dict(phi0=0.1)),
        ("--angular-momentum 0.9 --phi0 -0.05", dict(rate=0.9, phi0=-0.05)),
    ],
)
def test_the_nearest_orbit_is_that_of_dense_least_squares(options, given):
    times = np.linspace(0, 5, 16) + 0.05 * np.sin(np.arange(16))
    r = kepler(times, 0.3)[0] + 0.03 * noise(16, 2)
    save(x=r, t=times)
    report = reparam(f"--position x --time t {options}")
    assert report["keep"] == "nearest" and report["drift"]["after"] < 1e-13
    assert_close(load("position") @ [1, 1j], nearest_by_scipy(times, r @ [1, 1j], **given), 1e-7)


def test_the_nearest_orbit_lies_in_the_nearest_plane():
    times = np.linspace(0, 5, 16)
    r = kepler(times, 0.3)[0] @ TILT + 0.03 * noise(16, 3)
    save(x=r, t=times)
    reparam("--position x --time t")
    first, second, _ = np.linalg.svd(r)[2]
    second *= np.sign(np.cross(first, second) @ np.cross(*TILT))
    expected = nearest_by_scipy(times, r @ (first + 1j * second))
    assert_close(load("position"), np.outer(expected, first - 1j * second).real, 1e-7)


def rms(vectors):
    return np.sqrt(np.mean(size(vectors) ** 2))


RANDOM_TIMES = np.sort(np.random.default_rng(1).uniform(0, 20 * np.pi, 4000))


@pytest.mark.slow
@pytest.mark.parametrize("dimension", [2, 3])
@pytest.mark.parametrize(
    ("times", "e", "scatter"),
    [
        pytest.param(evenly(1000, 100), 0.3, 1e-3, id="long"),
        pytest.param(evenly(10, 400), 0.6, 0.05, id="noisy"),
        pytest.param(evenly(10, 400), 0.99, 1e-3, id="eccentric"),
        pytest.param(1e6 + RANDOM_TIMES, 0.6, 0.03, id="random times"),
        pytest.param(evenly(10, 400) + np.pi / 400, 0.99, 0.006, id="over half a turn in a step"),
    ],
)
def test_noise_falls_by_the_share_that_the_constraint_can_see(times, e, scatter, dimension):
    """One of the coordinates of each point stays free."""
    axes = TILT if dimension == 3 else np.diag([1, -1])
    r = kepler(times, e)[0] @ axes
    given = r + scatter * noise(*r.shape)
    save(x=7e6 * given, t=900 * times)
    momentum = 7e6**2 / 900 * np.sqrt(1 - e**2) * (1 if dimension == 3 else -1)
    for option in ("", f"--angular-momentum {momentum}"):
        report = reparam(f"--position x --time t {option}")
        assert rms(load("position") / 7e6 - r) < 1.15 * scatter
        assert report["angular_momentum"]["min"] == pytest.approx(momentum, rel=0.03)


GAPPED = {
    **{f"{n} periods": without(evenly(9, 100), (1.6, n)) for n in (0.25, 0.6, 1, 1.2, 2.2)},
    "several": without(evenly(12, 100), (0.5, 1), (2.1, 0.7), (2.83, 2.2), (7.9, 0.2), (9, 2.5)),
    "random times": without(RANDOM_TIMES, (1.6, 1.2), (5.5, 2.2)),
    "short visits": (2 * np.pi * 0.8 * np.arange(80)[:, None] + 0.03 * np.arange(12)).ravel(),
}


@pytest.mark.parametrize("dimension", [2, 3])
@pytest.mark.parametrize("name", GAPPED)
def test_noise_falls_as_far_with_gaps_in_time(name, dimension):
    times, es = GAPPED[name], np.array([0, 0.3, 0.6])
    axes = TILT if dimension == 3 else np.diag([1, -1])
    r = np.array([kepler(times, e)[0] for e in es]) @ axes
    momenta = np.sqrt(1 - es**2) * (1 if dimension == 3 else -1)
    save(x=r + 0.01 * noise(*r.shape), t=times, L=momenta)
    for option in ("", "--angular-momentum L"):
        report = reparam(f"--position x --axes n,t,c --time t {option}")
        assert max(map(rms, load("position") - r)) < 1.15 * 0.01
        assert report["samples"]["angular_momentum"] == pytest.approx(momenta, rel=0.01)
        assert report["gaps"] >= 1 and "its own positions" in report["text"]


@pytest.mark.parametrize("keep", ["nearest", "radius"])
@pytest.mark.parametrize("dimension", [2, 3])
def test_an_exact_orbit_with_gaps_keeps_its_positions_and_velocities(keep, dimension):
    times = without(evenly(8, 400), (0.5, 1), (2.1, 0.7), (3.9, 0.2), (5, 2.2))
    r, v = (vectors @ TILT if dimension == 3 else vectors for vectors in kepler(times))
    save(x=r, t=times)
    report = reparam(f"--position x --time t --keep {keep}")
    assert_close(load("position"), r, 1e-6)
    assert_close(load("velocity"), v, 1e-3)
    assert report["gaps"] == 4 and report["largest_turn"] < 0.1
    assert report["drift"]["before"] < 1e-3


def test_a_gap_that_hides_every_close_approach():
    times = (np.pi + 2 * np.pi * np.arange(3)[:, None] + np.linspace(-1, 1, 200)).ravel()
    r = kepler(times, 0.99)[0]
    save(x=r + 1e-3 * noise(*r.shape), t=times)
    assert reparam("--position x --time t")["gaps"] == 2
    assert rms(load("position") - r) < 1.15e-3


@pytest.mark.parametrize("length", [0.25, 0.6, 1, 2.2])
@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ("--position x --keep path", "--keep nearest"),
        ("--radius r --angular-momentum 0.8", "--position"),
    ],
)
def test_what_cannot_cross_a_gap_is_refused(options, remedy, length):
    times = without(evenly(6, 100), (1.8, length))
    save(x=kepler(times)[0], r=size(kepler(times)[0]), t=times)
    message = refusal(f"in.h5 -o out.h5 --time t {options}", program="reparam_polar")
    assert "gap in time from t = 11." in message and remedy in message


@pytest.mark.parametrize(
    "options", ["--position x --keep path", "--radius r --angular-momentum 0.8"]
)
def test_a_gap_in_which_the_radius_is_plain_is_crossed(options):
    times = without(evenly(2, 1000), (0.45, 0.05))
    r = kepler(times)[0]
    save(x=r, r=size(r), t=times)
    assert reparam(f"--time t {options}")["gaps"] == 0
    assert_close(load("position"), r, 1e-6)


@pytest.mark.parametrize("e", [0.6, 0.99])
def test_steps_that_adapt_to_the_motion_are_no_gaps(e):
    anomaly = np.linspace(0, 6 * np.pi, 1201)
    times = anomaly - e * np.sin(anomaly)
    save(x=kepler(times, e)[0], t=times)
    assert reparam("--position x --time t")["gaps"] == 0


def test_pairs_of_points_far_apart_on_an_eccentric_orbit():
    times = (4.1 * np.arange(200)[:, None] + [0, 0.02]).ravel()
    r = kepler(times, 0.9)[0]
    save(x=r + 1e-3 * noise(*r.shape), t=times)
    assert reparam("--position x --time t")["gaps"] == 199
    assert rms(load("position") - r) < 1.35e-3  # √1.5, as a pair has one constraint.


@pytest.mark.parametrize(("lone", "e"), [([15], 0.6), (15 + 2 * np.pi * np.arange(20), 0.95)])
def test_a_point_alone_between_gaps_is_refused(lone, e):
    times = np.r_[evenly(2, 400) - 4, lone, lone[-1] + 9 + TIMES]
    save(x=kepler(times, e)[0], t=times)
    message = refusal("in.h5 -o out.h5 --position x --time t", program="reparam_polar")
    assert "cut off the point at t = 15" in message and "Leave it out" in message


@pytest.mark.parametrize(
    ("e", "steps", "given"),
    [(0.6, 12, False), (0.9, 20, False), (0.9, 30, True), (0.9, 100, False)],
)
def test_a_closest_approach_that_is_not_resolved_does_no_harm(e, steps, given):
    """With the angle integrated over every step, some end 30 times further from the truth."""
    times = 1.013 * evenly(6, steps) + np.arange(8)[:, None]
    r = np.array([kepler(own, e)[0] for own in times])
    x = r + np.repeat([1e-3, 1e-2], 4)[:, None, None] * noise(*r.shape)
    save(x=x, t=times)
    option = f"--angular-momentum {np.sqrt(1 - e**2)}" if given else ""
    report = reparam(f"--position x --time t {option}")
    assert max(rms(after) / rms(before) for after, before in zip(load("position") - r, x - r)) < 1
    assert report["unresolved_steps"] > 0 and report["gaps"] == 0
    assert "do not resolve the closest approach" in report["text"]


def test_a_stray_point_across_the_centre_adds_no_turn_and_a_fit_is_final():
    r = kepler(evenly(3, 400))[0]
    given = r + 1e-3 * noise(*r.shape)
    given[500] *= -1
    save(x=given, t=evenly(3, 400))
    reparam("--position x --time t --angular-momentum 0.8")
    assert rms(load("position") - r) < rms(given - r) / 2
    again = reparam("--position position --time t", source="out.h5", output="again.h5")
    assert again["change"] < 1e-12


def test_a_networks_orbits_come_closer_to_the_truth():
    source = ROOT / "data/orbit.h5"
    options = "--position prediction --axes n,t,c --time t --angular-momentum angular_momentum"
    reparam(options, 3, source)
    assert rms(load("position") - load("reference")) < 0.85 * rms(
        load("prediction") - load("reference")
    )


def test_a_wrong_angle_is_corrected_and_the_drift_reported():
    r = kepler(TIMES)[0]
    z = (r @ [1, 1j]) * np.exp(0.02j * np.sin(3 * TIMES))
    save(x=z.real, y=z.imag, t=TIMES)
    report = reparam("--position x,y --time t --angular-momentum 0.8 --mu 1 --keep radius")
    assert_close(load("position"), r, 1e-8)
    excess = 0.06 * np.cos(3 * TIMES) * size(r) ** 2
    assert report["drift"]["before"] == pytest.approx(np.abs(excess).max() / 0.8, rel=1e-4)
    energy = ((0.8 + excess) ** 2 - 0.64) / (2 * size(r) ** 2) - 0.5
    drift = np.abs(energy / np.median(energy) - 1).max()
    assert report["energy_drift"]["before"] == pytest.approx(drift, rel=1e-3)
    assert report["energy_drift"]["after"] < 1e-5
    assert report["change"] == pytest.approx(np.abs(z - r @ [1, 1j]).max() / 1.6, rel=1e-5)


def test_the_estimate_survives_noise_and_stray_points():
    r = kepler(TIMES + 1)[0] @ TILT + 1e-4 * noise(401, 3)
    r[[90, 250, -1]] += [0.3, -0.4, 0.2]
    save(x=r, t=TIMES)
    report = reparam("--position x --time t --keep radius")
    estimate = report["samples"]["angular_momentum"][0]
    assert estimate == pytest.approx(0.8, rel=5e-4)
    assert f"{estimate:.12g}  [estimated]" in report["text"]
    assert_close(momentum(), [estimate * np.array(report["samples"]["normal"][0])] * 401, 1e-13)
    assert_close(size(load("position")), size(r))
    assert_close(load("position")[0], r[0], 5e-3)


@pytest.mark.parametrize(
    ("sense", "lag", "given"), [(1, 0, ""), (-1, 0, ""), (1, 0.03, "0.8"), (1, -0.03, "0.8")]
)
def test_a_kept_path_gets_its_timing_back(sense, lag, given):
    r, v = (vectors * [1, sense] for vectors in kepler(TIMES))
    save(x=kepler((1 - lag) * TIMES + 0.1 * np.sin(2 * TIMES))[0] * [1, sense], t=TIMES)
    report = reparam(f"--position x --time t --keep path {given and '--angular-momentum'} {given}")
    assert_close(load("position"), r, 1e-7)
    assert_close(load("velocity"), v, 1e-5)
    assert np.abs(momentum() / report["angular_momentum"]["min"] - 1).max() < 1e-13
    assert report["drift"]["before"] > 0.1
    assert report["extrapolated"] == pytest.approx(max(lag, 0), abs=1e-8)
    assert ("conic" in report["text"]) == (lag > 0)


@pytest.mark.parametrize("keep", ["nearest", "radius", "path"])
def test_a_circular_orbit_is_unchanged(keep):
    r, v = kepler(np.linspace(0.5, 20.5, 41), 0)
    save(position=3 * r)
    reparam(f"--position position --dt 0.5 --keep {keep}")
    assert_close(load("position"), 3 * r)
    assert_close(load("velocity"), 3 * v)


@pytest.mark.parametrize("direction", [[0.6, 0.8], [2 / 7, 3 / 7, 6 / 7]])
def test_a_radial_orbit_keeps_its_radius_but_has_no_path_to_time(direction):
    save(x=np.outer(1 + TIMES**2, direction), t=TIMES)
    assert reparam("--position x --time t")["angular_momentum"]["max"] == 0
    assert_close(load("position"), load("x"))
    assert_close(load("velocity"), np.outer(2 * TIMES, direction), 1e-9)
    message = refusal("in.h5 --position x --time t --keep path", program="reparam_polar")
    assert "radial" in message and "--keep radius" in message


def test_scaling_selection_and_a_momentum_for_each_sample():
    es = np.array([0.1, 0.3, 0.5])
    r = np.array([kepler(TIMES - TIMES[10], e)[0] for e in es])
    stored = ((size(r) - 1) / 2).astype("f4")
    stored[0], stored[:, 5] = -9, np.nan
    save(r=stored, t=TIMES, L=np.sqrt(1 - es**2))
    options = "--scale 2 --offset 1 --samples 1: --frames 10:300"
    reparam(f"--radius r --time t --angular-momentum L {options}", 3)
    assert load("position").dtype == np.float64
    assert_close(load("position"), r[1:, 10:300], 1e-6)
    assert np.array_equal(load("t"), TIMES[10:300])


@pytest.mark.parametrize("name", ["x", "position"])
def test_a_second_run_scales_only_what_is_still_stored_scaled(name):
    save(t=TIMES, **{name: kepler(TIMES)[0] / 2})
    reparam(f"--position {name} --time t --scale 2")
    for again in {name, "position"}:
        report = reparam(f"--position {again} --time t", source="out.h5", output="again.h5")
        assert report["angular_momentum"]["max"] == pytest.approx(0.8)


def test_groups_run_through_a_series_of_files():
    for name, part in {"a.h5": slice(150), "b.h5": slice(150, None)}.items():
        with h5py.File(name, "w") as file:
            for e in (0.2, 0.5):
                file[f"e{e}/r"], file[f"e{e}/t"] = size(kepler(TIMES, e)[0])[part], TIMES[part]
                file[f"e{e}/r"].attrs["L"] = np.sqrt(1 - e**2)
    report = reparam("--each e* --radius r --time t --angular-momentum r@L", 2, "a.h5 b.h5", "o/")
    assert report["samples"]["group"] == ["/e0.2", "/e0.5"]
    for e in (0.2, 0.5):
        joined = np.concatenate([load(f"e{e}/position", f"o/{name}.h5") for name in "ab"])
        assert_close(joined, kepler(TIMES, e)[0], 1e-8)


def test_the_export_is_one_polyline_for_each_sample():
    r = np.array([kepler(TIMES + 0.1 * np.sin(TIMES), e)[0] for e in (0.1, 0.5)]) @ TILT
    save(x=r, t=TIMES)
    reparam("--position x --axes n,t,c --time t --keep path --vtk orbit.pvd", 2)
    for sample in range(2):
        (entry,) = ElementTree.parse(f"orbit_s{sample:04}.pvd").iter("DataSet")
        reader = vtkXMLPolyDataReader()
        reader.SetFileName(entry.get("file"))
        reader.Update()
        line = reader.GetOutput()
        assert line.GetNumberOfLines() == 1
        assert vtk_to_numpy(line.GetLines().GetConnectivityArray()).tolist() == list(range(401))
        assert np.array_equal(vtk_to_numpy(line.GetPoints().GetData()), load("position")[sample])
        arrays = {"time": TIMES, "velocity": load("velocity")[sample]}
        for name, values in {**arrays, "position_original": r[sample]}.items():
            assert np.array_equal(vtk_to_numpy(line.GetPointData().GetArray(name)), values)


def test_a_dry_run_writes_nothing():
    save(x=kepler(TIMES)[0].T)
    assert "--dt" in refusal("in.h5 --position x -o out.h5", program="reparam_polar")
    result = run("in.h5 --position x --dt 1 --dry-run -o o.h5 --vtk o.pvd", program="reparam_polar")
    assert result.returncode == 0 and "(c, t) = (2, 401)" in result.stdout
    assert "Memory" in result.stdout and list(Path().iterdir()) == [Path("in.h5")]


@pytest.mark.parametrize(
    ("options", "ranks", "cause"),
    [
        ("--radius bad --time t --angular-momentum 1", 3, "holds -1 at index [2, 7]"),
        ("--radius bad --dt 1 --angular-momentum 1", 1, "--axes n,t"),
        ("--radius bad --time t", 1, "--angular-momentum"),
        ("--radius bad --time t --angular-momentum t", 1, "401 values for 3 samples"),
        ("--radius bad --time t --angular-momentum 1 --keep path", 1, "no path"),
        ("--position centre --time t", 1, "r > 0"),
        ("--position back --time t --keep path", 1, "turns back"),
        ("--position x --time t --angular-momentum -0.8", 2, "whose own is about 0.8"),
        ("--position x --time t --angular-momentum 80", 3, "no orbit with an angular momentum"),
        ("--position x --time t --phi0 3", 1, "--keep radius to turn the whole orbit"),
        ("--position line --time t", 1, "through the centre"),
        ("--position x --time t --keep all", 1, "radius, path, nearest"),
        ("--time t", 1, "--position NAME"),
        ("--position x --time t --frames 3", 1, "at least two"),
        ("--position x --time t --axes x,c", 1, "t (time)"),
        ("--position x --time t --particle-mass 0", 1, "positive"),
        ("--position x --time t --keep path --angular-momentum 0", 1, "cannot follow"),
        ("--position x --time t --keep path --angular-momentum 1.6", 1, "after 50%"),
        ("--position x --time t --keep path --phi0 1", 1, "--phi0"),
        ("--position x --time t --report in.h5 --overwrite", 1, "input"),
    ],
)
def test_bad_input_is_refused(options, ranks, cause):
    x, bad = kepler(TIMES)[0], np.ones((3, 401))
    bad[2, 7] = -1
    line = np.outer(TIMES - 3, [1, 2])
    save(x=x, t=TIMES, bad=bad, line=line, centre=x - x[9], back=kepler(np.sin(TIMES / 3))[0])
    assert cause in refusal(f"in.h5 -o out.h5 {options}", ranks, program="reparam_polar")
