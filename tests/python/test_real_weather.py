"""Published winds need no option but the output, and their results open in xarray."""

from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from divfree.convert import convert
from support import REAL, project, refusal
from weather_files import band_areas

NCEP = f"{REAL}/ncep_uwnd_mean.nc {REAL}/ncep_vwnd_mean.nc"


def opened(path):
    return xr.load_dataset(path, decode_times=False)


def share(part, whole, latitude):
    """The ratio of two norms that are weighted by area."""
    weights = np.cos(np.radians(latitude.values))[:, None]
    return np.sqrt(np.sum(weights * np.square(part)) / np.sum(weights * np.square(whole)))


def assert_split(wind, projected, parts):
    """The projection removes the divergent wind, which is a small part of a monthly mean."""
    model = wind[0]
    assert parts.chi.dims == parts.streamfunction.dims == model.dims
    assert all(parts.chi[name].equals(model[name]) for name in model.dims)
    divergent = np.moveaxis(parts.irrotational.values, -1, 0)
    np.testing.assert_allclose(np.subtract(wind, projected), divergent, atol=1e-4)
    assert 0.03 < share(divergent, wind, model[model.dims[1]]) < 0.2


def test_the_ncep_pair():
    project("", source=NCEP, output="fixed/")
    project("", source=NCEP, output="parts.nc", program="decompose_field")
    wind, projected = (
        [opened(f"{folder}/ncep_{name}_mean.nc")[name] for name in ("uwnd", "vwnd")]
        for folder in (REAL, "fixed")
    )
    assert_split(wind, projected, opened("parts.nc"))


def test_a_gaussian_grid_in_classic_netcdf():
    convert(REAL / "gaussian_uv300_classic.nc", Path("in.nc"))
    project("", source="in.nc", output="fixed.nc")
    project("", source="in.nc", output="parts.nc", program="decompose_field")
    wind, projected = ([opened(path)[name] for name in "UV"] for path in ("in.nc", "fixed.nc"))
    assert_split(wind, projected, opened("parts.nc"))


@pytest.mark.frameworks
def test_packed_levels_in_zarr():
    convert(REAL / "era5_packed_v2.zarr", Path("in.nc"))
    assert "which dataset" in refusal("in.nc -o out.nc")
    report = project("--density t", source="in.nc", program="check_mass", code=4)
    assert report["frames"]["labels"]["level"] == opened("in.nc").level.values.tolist()
    edges = np.clip(np.arange(90.5, -91, -1), -90, 90)
    totals = opened("in.nc").t[0].sum("longitude").values @ band_areas(edges, 360)
    assert report["frames"]["mass"] == pytest.approx(totals, 1e-12)
