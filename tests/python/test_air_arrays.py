"""check_air and enforce_air, on arrays and on Datasets."""

import csv
from pathlib import Path

import air_files as air
import divfree
import numpy as np
import pytest
import xarray as xr
from air_files import CONVENTIONS, A, B, forecast, totals
from divfree.compare import compare
from numpy.testing import assert_allclose
from support import project
from test_air import FAULTS, HYBRID, ONE_ROUNDING, assert_repaired, ensemble, load

GLOBE = {"axes": "t,c,y,x", "geometry": "sphere", "coords": (air.LONGITUDES, air.LATITUDES)}


@pytest.mark.parametrize("dtype", ONE_ROUNDING)
@pytest.mark.parametrize("levels, thickness", [((A, B), HYBRID), (air.PRESSURES, air.isobaric)])
def test_arrays(dtype, levels, thickness):
    ps, q = (array.astype(dtype) for array in forecast())
    report = divfree.check_air(ps, humidity=q, levels=levels, **GLOBE)
    assert report.verdict == "violation"
    found = report.frames.dry_air.mass, report.frames.water.mass
    assert_allclose(found, totals(ps, q, thickness), rtol=1e-13)

    result = divfree.enforce_air(ps, humidity=q, density=q[:, ::-1], levels=levels, **GLOBE)
    assert {array.dtype for array in result} == {np.dtype(dtype)}
    assert_repaired((ps, q), result[:2], thickness, ONE_ROUNDING[dtype])
    tracers = [totals(*pair, thickness)[1] for pair in ((ps, q[:, ::-1]), result[::2])]
    assert_allclose(*tracers, rtol=ONE_ROUNDING[dtype])
    assert (
        divfree.check_air(result[0], humidity=result[1], levels=levels, **GLOBE).verdict == "pass"
    )


@pytest.mark.parametrize("write", CONVENTIONS, ids=lambda write: write.__name__)
def test_each_convention_in_a_dataset(write):
    thickness, read = CONVENTIONS[write]
    data = write(*forecast())
    assert_allclose(
        divfree.check_air(data).frames.mass, totals(*forecast(), thickness)[0], rtol=1e-13
    )
    result = divfree.enforce_air(data)
    assert_repaired(forecast(), read(result), thickness, 3e-15)
    assert divfree.check_air(result).verdict == "pass"


def test_an_ensemble_is_repaired_as_by_the_program():
    ensemble().transpose("lev", "time", "prediction_timedelta", "number", ...).to_netcdf("in.nc")
    expected = project("--dry-air", 1, "in.nc", "out.nc", program="enforce_mass")
    result, report = divfree.enforce_air(load("in.nc"), return_report=True)
    xr.testing.assert_allclose(result, load(), rtol=1e-14, atol=0)
    assert report.shift_pa == pytest.approx(expected["shift_pa"])


def test_water_alone_gets_no_verdict():
    data = air.cam(*forecast())
    assert divfree.check_air(data, density="Q").verdict == "cannot judge"
    with pytest.raises(divfree.InputError, match="check_air"):
        divfree.check_mass(data.Q)


@pytest.mark.parametrize("words", [words for words in FAULTS if words != "samples or times"])
def test_a_dataset_that_lacks_what_the_budget_needs(words):
    with pytest.raises(divfree.InputError, match=words):
        divfree.check_air(FAULTS[words])


def test_shares_of_a_reference_pressure_are_not_taken_for_pascals():
    ps, q = forecast()
    with pytest.raises(divfree.InputError, match="P0"):
        divfree.check_air(ps, humidity=q, levels=(A / 1e5, B), **GLOBE)


@pytest.mark.frameworks
def test_the_comparison_gives_drifts_in_pascals_and_percent():
    air.cam(*forecast()).to_netcdf("in.nc")
    project("--dry-air", source="in.nc", code=1, program="check_mass")
    compare([Path("report.json")], [Path("table.csv"), Path("page.html")])
    (row,) = csv.DictReader(Path("table.csv").read_text().splitlines())
    dry, water = totals(*forecast(), HYBRID)
    pascals = (dry[-1] - dry[0]) * air.GRAVITY / air.AREAS.sum()
    assert float(row["Dry air drift in Pa"]) == pytest.approx(pascals)
    assert float(row["Water drift in percent"]) == pytest.approx(100 * (water[-1] / water[0] - 1))
    assert "Drift of dry air in Pa" in Path("page.html").read_text()
