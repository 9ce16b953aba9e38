"""check_mass and enforce_mass on layers of air, against sums by NumPy."""

import csv
import json
import re
import shlex
from pathlib import Path

import air_files as air
import numpy as np
import pytest
import xarray as xr
from air_files import CONVENTIONS, A, B, forecast, totals
from numpy.testing import assert_allclose, assert_array_equal
from support import ROOT, project
from test_interruption import interrupt

HYBRID = air.hybrid(A, B)
ONE_ROUNDING = {np.float32: 2.0**-23, np.float64: 1e-15}


@pytest.fixture
def run(batch):
    """Returns the report, or the message if the exit code is 2."""

    def run(command, code=0):
        words = [*shlex.split(command), "--report", "r.json", "--overwrite"]
        found, text = batch.run(words)
        assert found == code, text
        return text if code == 2 else json.loads(Path("r.json").read_text())

    return run


def load(path="out.nc"):
    return xr.load_dataset(path, decode_times=False)


def assert_repaired(given, result, thickness, rounding, areas=air.AREAS):
    """Time is the last axis of the totals."""
    (dry, water), (new_dry, new_water) = (totals(*f, thickness, areas) for f in (given, result))
    assert np.abs(new_dry / dry[..., :1] - 1).max() <= rounding
    assert np.abs(new_water / water - 1).max() <= rounding
    assert np.min(given[1]) < 0 <= np.min(result[1])


@pytest.mark.parametrize("write", CONVENTIONS, ids=lambda write: write.__name__)
def test_each_convention_is_totalled_and_repaired(run, write):
    thickness, read = CONVENTIONS[write]
    given = forecast()
    write(*given).to_netcdf("in.nc")
    dry, water = totals(*given, thickness)
    report = run("check_mass in.nc --dry-air", 1)
    assert_allclose(report["frames"]["dry_air"]["mass"], dry, rtol=1e-13)
    assert_allclose(report["frames"]["water"]["mass"], water, rtol=1e-13)
    assert report["negative"]["count"] == (given[1] < 0).sum()

    run("enforce_mass in.nc --dry-air -o out.nc")
    assert_repaired(given, read(load()), thickness, 3e-15)
    assert run("check_mass out.nc")["negative"]["count"] == 0


@pytest.mark.parametrize("dtype", ONE_ROUNDING)
def test_a_repair_holds_to_one_rounding_and_a_second_changes_nothing(run, dtype):
    given = [array.astype(dtype) for array in forecast()]
    air.cam(*given).to_netcdf("in.nc")
    report = run("enforce_mass in.nc --dry-air -o out.nc")
    once = load()
    assert once.PS.dtype == once.Q.dtype == dtype
    assert_repaired(given, (once.PS, once.Q), HYBRID, ONE_ROUNDING[dtype])
    added = (once.PS - given[0]).values.reshape(3, -1).T
    assert_allclose(added - report["frames"]["shift_pa"], 0, atol=1e5 * ONE_ROUNDING[dtype])
    run("enforce_mass out.nc -o twice.nc")
    xr.testing.assert_equal(load("twice.nc"), once)


def test_the_drifts_are_in_pascals_and_percent(run):
    air.cam(*forecast()).to_netcdf("in.nc")
    dry, water = totals(*forecast(), HYBRID)
    report = run("check_mass in.nc --dry-air --csv t.csv --plot p.svg", 1)
    rows = list(csv.DictReader(Path("t.csv").read_text().splitlines()))
    pascals = (dry - dry[0]) * air.GRAVITY / air.AREAS.sum()
    assert_allclose([float(row["dry_air.drift_pa"]) for row in rows], pascals, atol=1e-9)
    assert report["dry_air"]["drift_pa"] == pytest.approx(pascals[-1])
    assert report["water"]["drift_percent"] == pytest.approx(100 * (water[-1] / water[0] - 1))
    assert "drift in Pa" in Path("p.svg").read_text()


def conserving(dtype=np.float64, drift=0.0):
    """The weather changes and water grows by 2%, while dry air changes only by `drift` Pa."""
    ps, q = forecast()
    ps = ps + np.random.default_rng(1).normal(0, 500, ps.shape)
    for _ in range(9):
        dry = totals(ps, q, HYBRID)[0] * air.GRAVITY / air.AREAS.sum()
        ps += (dry[0] - dry + [0, 0, drift])[:, None, None]
    return air.cam(ps.astype(dtype), q.astype(dtype))


def packing(array, sign=1):
    low, high = float(array.min()), float(array.max())
    scale = sign * (high - low) / 65000
    return {
        "dtype": "i2",
        "scale_factor": scale,
        "add_offset": (low + high) / 2,
        "_FillValue": -32767,
    }


def test_the_verdict_follows_the_stored_type(run):
    for dtype, drift, code in ("f8", 0, 0), ("f8", 1e-3, 1), ("f4", 0, 0), ("f4", 2, 1):
        conserving(dtype, drift).to_netcdf("in.nc")
        run("check_mass in.nc --dry-air", code)
    conserving("f4").to_netcdf("in.nc")
    assert "rounding" in run("check_mass in.nc --dry-air --tol 1e-13", 4)["notes"][-1]
    for drift, code in (0, 0), (3, 1):
        data = conserving(drift=drift)
        data.to_netcdf("in.nc", encoding={"PS": packing(data.PS), "Q": packing(data.Q, -1)})
        run("check_mass in.nc --dry-air", code)
    run("enforce_mass in.nc --dry-air -o out.nc")
    given, result = load("in.nc"), load()
    assert_repaired((given.PS, given.Q), (result.PS, result.Q), HYBRID, 2.0**-23)
    run("check_mass out.nc")


def ensemble():
    """Two starts and two members, each with its own initial state, along lead times."""
    members = [air.cam(*forecast(seed)).rename(time="prediction_timedelta") for seed in range(4)]
    join = {"data_vars": ["PS", "Q"]}
    data = xr.concat(
        [xr.concat(members[k : k + 2], "number", **join) for k in (0, 2)], "time", **join
    )
    data.prediction_timedelta.attrs["units"] = "hours"
    return data.assign_coords(time=("time", [0, 1], {"units": "days since 2020-01-01"}))


@pytest.mark.parametrize(
    "ranks, options",
    [(1, ""), (3, "--ranks-per-frame 3"), pytest.param(3, "", marks=pytest.mark.slow)],
)
def test_each_forecast_has_its_own_initial_state(ranks, options):
    data = ensemble()
    data.transpose("lev", "time", "prediction_timedelta", "number", ...).to_netcdf("in.nc")
    project(f"--dry-air {options}", ranks, "in.nc", "out.nc", program="enforce_mass")
    result = load().transpose("time", "number", "prediction_timedelta", "lev", ...)
    assert_repaired((data.PS, data.Q), (result.PS, result.Q), HYBRID, 1e-15)
    report = project(options, ranks, "out.nc", program="check_mass")
    assert_allclose(
        report["mass"], totals(result.PS, result.Q, HYBRID)[0].reshape(4, 3), rtol=1e-13
    )


def test_a_series_of_files_and_an_excerpt(run):
    data = air.cam(*forecast())
    for t in range(3):
        data.isel(time=[t]).to_netcdf(f"in{t}.nc")
    run("enforce_mass in0.nc in1.nc in2.nc --dry-air -o fixed/")
    result = xr.concat([load(f"fixed/in{t}.nc") for t in range(3)], "time", data_vars="minimal")
    assert_repaired(forecast(), (result.PS, result.Q), HYBRID, 1e-15)
    run("check_mass fixed/in0.nc fixed/in1.nc fixed/in2.nc")

    for write in air.cam_turned, air.cmip, air.ace, air.sigma, air.pressure_levels:
        write(*forecast()).to_netcdf("in.nc")
        run("enforce_mass in.nc --dry-air --frames 1:3 -o out.nc")
        dry = totals(*forecast(), CONVENTIONS[write][0])[0]
        assert_allclose(run("check_mass out.nc")["mass"], [[dry[1]] * 2], rtol=1e-13)


def test_the_logarithm_on_one_level_in_a_file_of_its_own(run):
    data = air.ifs(*forecast())
    data.drop_vars("lnsp").to_netcdf("q.nc")
    data[["lnsp"]].expand_dims(lev=[1], axis=1).to_netcdf("lnsp.nc")
    run("enforce_mass q.nc lnsp.nc --dry-air -o fixed/")
    result = np.exp(load("fixed/lnsp.nc").lnsp[:, 0]), load("fixed/q.nc").q
    assert_repaired(forecast(), result, HYBRID, 3e-15)
    run("check_mass fixed/q.nc fixed/lnsp.nc")


def test_unusual_names_are_given_once(run):
    ps, q = forecast()
    air.dataset(ps, q, ("load", "wet"), cloud=(air.COLUMN, q[:, ::-1] / 9)).to_netcdf("in.nc")
    xr.Dataset({"x": ("i", A / 1e5), "y": ("i", B)}).to_netcdf("grid.nc")
    command = "enforce_mass in.nc --dry-air -o out.nc"
    for missing, option in (
        ("surface pressure is missing", "--surface-pressure load"),
        ("humidity on levels is missing", "--humidity wet,cloud"),
        ("6 layers are missing", "--levels grid.nc:x*1e5,grid.nc:y"),
    ):
        message = run(command, 2)
        assert missing in message and option.split()[0] in message
        command += " " + option
    run(command)
    result = load()
    assert_repaired(
        (ps, q + q[:, ::-1] / 9), (result["load"], result.wet + result.cloud), HYBRID, 1e-15
    )
    run("check_mass out.nc")
    run("enforce_mass out.nc --density cloud -o later.nc --mass own")
    run("check_mass later.nc --dry-air")


def test_the_names_outlast_another_program(run):
    ps, q = forecast()
    winds = {"u": (air.COLUMN, q[::-1]), "v": (air.COLUMN, q)}
    level = air.PRESSURES, {"units": "Pa"}
    air.dataset(ps, q, ("load", "wet"), level, **winds).to_netcdf("in.nc")
    run("enforce_mass in.nc --dry-air --surface-pressure load --humidity wet -o out.nc")
    run("decompose_field out.nc --field u,v -o split.nc")
    run("check_mass split.nc --dry-air")
    assert "--density" in run("enforce_mass split.nc -o never.nc", 2)


def test_water_gets_no_verdict_and_keeps_its_total(run):
    ps, q = forecast()
    air.cam(ps, q).to_netcdf("in.nc")
    report = run("check_mass in.nc --density Q", 4)
    assert_allclose(report["mass"][0], totals(ps, q, HYBRID)[1], rtol=1e-13)
    assert "evaporates" in report["notes"][-1]
    run("check_mass in.nc --density Q --mass own", 1)
    run("enforce_mass in.nc --density Q --min 0 -o out.nc")
    result = load()
    assert_array_equal(result.PS, ps)
    assert result.Q.min() == 0
    assert_allclose(run("check_mass out.nc")["mass"], report["mass"], rtol=1e-14)


def test_a_tracer_alone_and_beside_dry_air(run):
    ps, q = forecast()
    dust = forecast(1)[1][:, ::-1]
    air.cam(ps, q).assign(dust=(air.COLUMN, dust)).to_netcdf("in.nc")
    masses = totals(ps, dust, HYBRID)[1]
    assert_allclose(run("check_mass in.nc --density dust", 1)["mass"][0], masses, rtol=1e-13)
    for options, wanted in ("", masses[0]), ("--mass 2e16", 2e16), ("--dry-air", masses):
        run(f"enforce_mass in.nc --density dust {options} -o out.nc")
        result = load()
        assert result.dust.min() == 0
        assert_allclose(totals(result.PS, result.dust, HYBRID)[1], wanted, rtol=1e-14)
        run("check_mass out.nc")
    assert_repaired((ps, q), (result.PS, result.Q), HYBRID, 1e-15)


def test_pressure_levels_may_lack_values_under_the_ground(run):
    ps, q = forecast()
    is_buried = air.PRESSURES[:, None, None] > ps[:, None]
    air.weatherbench(ps, np.where(is_buried, np.nan, q)).to_netcdf("in.nc")

    def continued(q):
        for k in range(1, 6):
            q[:, k] = np.where(is_buried[:, k], q[:, k - 1], q[:, k])
        return q

    run("enforce_mass in.nc --dry-air -o out.nc")
    result = load()
    assert_array_equal(result.specific_humidity.isnull(), is_buried)
    repaired = result.surface_pressure, continued(result.specific_humidity.values)
    assert_repaired((ps, continued(q)), repaired, air.isobaric, 1e-15)
    run("check_mass out.nc")


def test_a_value_that_is_not_finite(run):
    ps, q = forecast()
    q[2, 1, 3, 4] = np.nan
    air.cam(ps, q).to_netcdf("in.nc")
    assert "not finite" in run("check_mass in.nc --dry-air --tol 1", 1)["notes"][-1]
    assert "[2, 1, 3, 4]" in run("enforce_mass in.nc --dry-air -o out.nc", 2)


def test_what_cannot_be_judged(run):
    data = air.cam(*forecast())
    data.isel(time=[0]).to_netcdf("in.nc")
    assert "only an initial state" in run("check_mass in.nc --dry-air", 4)["notes"][-1]
    assert "initial state" in run("enforce_mass in.nc --dry-air -o out.nc")["notes"][-1]
    run(f"check_mass in.nc --dry-air --mass {totals(*forecast(), HYBRID)[0][0]:.17g}")
    data.isel(lat=slice(1, 5)).to_netcdf("in.nc")
    assert "not the whole globe" in run("check_mass in.nc --dry-air", 4)["notes"][-1]
    assert "not the whole globe" in run("enforce_mass in.nc --dry-air -o out.nc", 2)


def with_units(data, name, factor, units):
    return data.assign({name: (data[name].dims, data[name].values * factor, units)})


CAM, GRAPHCAST = air.cam(*forecast()), air.weatherbench(*forecast())
FAULTS = {
    "mean_sea_level_pressure, is no substitute": GRAPHCAST.rename(
        surface_pressure="mean_sea_level_pressure"
    ),
    "part of the column is missing": GRAPHCAST.isel(level=slice(2, None)),
    "not in order": GRAPHCAST.isel(level=[0, 2, 1, 3, 4, 5]),
    "7 interfaces": CAM.drop_vars(["hyai", "hybi"]),
    "6 interfaces": CAM.isel(lev=slice(1, None)),
    "P0": CAM.drop_vars("P0"),
    "reach only": CAM.isel(lev=slice(-1), ilev=slice(-1)),
    "upside down": air.ace(forecast()[0], forecast()[1][:, ::-1]),
    "such as g/kg": with_units(CAM, "Q", 1e3, {}),
    "looks normalised": CAM.assign(Q=(CAM.Q - 2 * CAM.Q.mean()) / CAM.Q.std()),
    "If it is still normalised": with_units(CAM, "Q", 0.06 / float(CAM.Q.mean()), {}),
    "relative humidity": with_units(CAM, "Q", 1e3, {"units": "%"}),
    "cannot be the Earth's": with_units(CAM, "PS", 0.01, {}),
    "no pressure": with_units(CAM, "PS", 1, {"units": "K"}),
    "counts times": CAM.assign(PS=CAM.PS[0].drop_vars("time"), Q=CAM.Q[:, 0].drop_vars("lev")),
    "samples or times": CAM.assign(Q=CAM.Q.isel(time=0, drop=True)),
}


@pytest.mark.parametrize("words", FAULTS)
def test_a_file_that_lacks_what_the_budget_needs(run, words):
    FAULTS[words].to_netcdf("in.nc")
    assert words in run("check_mass in.nc --dry-air", 2)
    assert words in run("enforce_mass in.nc --dry-air -o out.nc", 2)
    assert not Path("out.nc").exists()


def test_the_example_of_the_manual(batch):
    section = (ROOT / "docs/curved.md").read_text().split("\n## The mass of air\n")[1]
    script, commands = re.findall(r"^```\w+\n(.*?)^```", section, re.M | re.S)[:2]
    exec(script, {})
    codes = [batch.run(line.split(" ||")[0].split())[0] for line in commands.splitlines()]
    assert codes == [1, 0, 0]


@pytest.mark.slow
def test_a_killed_repair_resumes_to_the_same_result():
    ps, q = forecast()
    steps = np.arange(15000)
    air.cam(ps[steps % 3] - steps[:, None, None] / 1e3, q[steps % 3]).to_netcdf("in.nc")
    expected = project("--dry-air", 1, "in.nc", "whole.nc", program="enforce_mass")
    command = "in.nc -o out.nc --overwrite --report report.json --dry-air"
    interrupt(command, "out.nc.journal.partial", " v ", program="enforce_mass")
    report = project("--dry-air --resume", 3, "in.nc", "out.nc", program="enforce_mass")
    assert 0 < report["resumed"] < len(steps)
    assert report["frames"] == expected["frames"]
    xr.testing.assert_equal(load(), load("whole.nc"))
