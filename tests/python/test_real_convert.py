"""Published files, converted and then projected."""

from pathlib import Path

import numpy as np
import pytest
import xarray
from divfree.convert import convert
from support import REAL, assert_close, load, project


@pytest.mark.parametrize("name", ["nn_aneurysm_pred.npz", "nn_aneurysm_cfd_truth.npz"])
def test_every_array_arrives(name):
    convert(REAL / name, Path("out.h5"))
    with np.load(REAL / name) as archive:
        assert len(archive.files) > 2
        for key, array in archive.items():
            np.testing.assert_array_equal(load(key), array, strict=True)


def central_divergence(u, v, x, y):
    """Relative to its terms, at the points whose four neighbours are valid."""
    terms = np.gradient(u, x, axis=1)[1:-1, 1:-1], np.gradient(v, y, axis=0)[1:-1, 1:-1]
    counts = np.isfinite(sum(terms) + u[1:-1, 1:-1])
    return np.linalg.norm(sum(terms)[counts]) / np.linalg.norm(np.array(terms)[:, counts])


@pytest.mark.parametrize(
    ("name", "delimiter", "names"),
    [("piv_insight.vec", ",", "UVXY"), ("piv_openpiv.txt", None, "uvxy")],
)
def test_a_piv_table_needs_no_option(name, delimiter, names):
    convert(REAL / name, Path("in.h5"))
    project("")
    table = np.loadtxt(REAL / name, delimiter=delimiter, skiprows=1)
    valid = table[:, 4] > 0 if delimiter else table[:, 5] == 0
    with xarray.open_dataset("in.h5") as before, xarray.open_dataset("out.h5") as after:
        assert_close(before[names[1]].values.ravel()[valid], table[valid, 3], 0)
        assert np.array_equal(after[names[0]].notnull().values.ravel(), valid)
        assert central_divergence(*(before[name].values for name in names)) > 0.1
        assert central_divergence(*(after[name].values for name in names)) < 1e-4


def test_athenas_magnetic_field_is_left_as_it_is():
    convert(REAL / "athena_wave.tab", Path("in.h5"))
    assert "B1c" in project("--bc periodic --scheme box")["input"]["field"]["value"]
    table = np.loadtxt(REAL / "athena_wave.tab")
    with xarray.open_dataset("out.h5") as result:
        assert result["B2c"].dims == ("x2", "x1") and result["time"] == 0.155957
        assert_close(result["B2c"].values.ravel(), table[:, 10], 1e-7)


@pytest.mark.frameworks
def test_a_packed_zarr_store():
    convert(REAL / "era5_packed_v2.zarr", Path("out.h5"))
    with (
        xarray.open_zarr(REAL / "era5_packed_v2.zarr") as old,
        xarray.open_dataset("out.h5") as new,
    ):
        xarray.testing.assert_identical(new, old)
    assert load("t").dtype == np.int16
