"""The mass of air in the output of a GFDL model."""

import numpy as np
import pytest
import xarray as xr
from air_files import RADIUS, hybrid, totals
from numpy.testing import assert_allclose
from support import REAL, project
from test_air import ONE_ROUNDING, assert_repaired, load

FILE = REAL / "gfdl_humidity_sigma.nc"


def layers_and_areas(data):
    bands = np.diff(np.sin(np.radians(data.latb.values)))
    areas = RADIUS**2 * np.outer(bands, np.radians(np.diff(data.lonb.values)))
    return hybrid(data.pk.values.astype(float), data.bk.values.astype(float)), areas


def test_dry_air_and_water():
    data = load(FILE)
    report = project("--dry-air", source=FILE, code=4, program="check_mass")
    found = report["dry_air"]["first"], report["water"]["first"]
    assert_allclose(found, totals(data.ps, data.sphum, *layers_and_areas(data)), rtol=1e-12)


@pytest.mark.parametrize("dtype, ranks", [(np.float32, 1), (np.float64, 3)])
def test_a_planted_drift_and_negative_humidities(dtype, ranks):
    data = load(FILE).drop_vars(["time", "time_bounds"]).drop_encoding()
    steps = xr.DataArray(np.arange(4.0), dims="time")
    noise = np.random.default_rng(0).normal(0, 2e-5, (4, *data.sphum.shape))
    with xr.set_options(keep_attrs=True):
        data["ps"] = (data.ps - 8 * steps).transpose("time", ...).astype(dtype)
        data["sphum"] = ((data.sphum * (1 + steps / 200)).transpose("time", ...) + noise).astype(
            dtype
        )
    data.assign_coords(time=("time", steps.values, {"units": "days since 2000-1-1"})).to_netcdf(
        "in.nc"
    )
    report = project("--dry-air", ranks, "in.nc", code=1, program="check_mass")
    assert -30 < report["dry_air"]["drift_pa"] < -24
    assert report["negative"]["count"] == (data.sphum < 0).sum()

    project("--dry-air", ranks, "in.nc", "out.nc", program="enforce_mass")
    result = load()
    thickness, areas = layers_and_areas(data)
    given, repaired = (data.ps, data.sphum), (result.ps, result.sphum)
    assert_repaired(given, repaired, thickness, ONE_ROUNDING[dtype], areas)
    project("", ranks, "out.nc", program="check_mass")
