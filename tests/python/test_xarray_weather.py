"""Weather data as xarray objects: the functions must agree with the programs on the same file."""

import divfree
import numpy as np
import pytest
import xarray as xr
from support import assert_close, noise
from support import project as run_program
from test_frame_axes import ORDERS, assert_projected, forecast
from test_weather_files import (
    FORMS,
    as_forecast,
    in_centimetres,
    reduced,
    tripolar,
    with_rotated_pole,
)
from weather_files import RADIUS, band_areas, on_globe, winds


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_projection(form):
    expected = FORMS[form](divfree.project(winds()))
    found = divfree.project(FORMS[form](winds()))
    for name in "uv":
        assert found[name].dims == expected[name].dims
        assert_close(found[name].values, expected[name].values, 1e-6)


def test_a_forecast_with_land_is_projected_as_by_the_program():
    data = as_forecast(winds())
    data["u"] = data.u * (1 + noise(*data.u.shape) / 10)
    data = data.assign(w=data.rho).where((abs(data.lat) > 20) | (data.lon > 70))
    data.to_netcdf("in.nc")
    run_program("", source="in.nc", output="out.nc")
    found, _ = divfree.project(data, reference=data, return_report=True)
    np.testing.assert_allclose(found.u, xr.load_dataset("out.nc").u, atol=1e-8)
    assert found.w.equals(data.w)


def test_potentials_are_in_metres_and_keep_every_dimension():
    data = as_forecast(winds())
    expected = divfree.decompose(winds())
    parts = divfree.decompose(in_centimetres(data))
    assert parts.phi.dims == data.u.dims and parts.phi.level.equals(data.level)
    assert parts.phi.units == expected.phi.units
    assert parts.chi.name == "chi" and parts.chi.units == parts.phi.units
    assert parts.chi.equals(-parts.phi)
    assert_close(parts.phi[1, 0, 1, 2].values, expected.phi.values, 1e-6)
    assert_close(parts.irrotational[0][1, 0, 1, 2].values, 100 * expected.irrotational[0].values)


@pytest.mark.parametrize("order", ORDERS)
def test_frames_on_several_dimensions(order):
    data = forecast(order)
    reference = data.isel(member=1, drop=True).transpose("x", "time", "y", "lead_time")
    found, _ = divfree.project(data, bc="periodic", reference=reference, return_report=True)
    assert_projected(found, data)
    totals = data.rho.isel(x=0, y=0, time=0, drop=True)
    repaired = divfree.enforce_mass(data, mass=totals, bc="periodic").rho.mean(["x", "y"])
    assert_close(repaired.values, totals.broadcast_like(repaired).values)


def test_a_reference_on_other_levels_is_refused():
    data = as_forecast(winds())
    with pytest.raises(divfree.InputError, match="disagree"):
        divfree.project(data, reference=data.isel(level=[2, 1, 0]), return_report=True)


def test_weights_and_a_mapping_give_the_areas():
    edges = np.array([90, 50, 35, 0, -10, -60, -90.0])
    data = winds(latitudes=np.array([75, 45, 15, -5, -45, -75.0]))
    data["gw"] = "lat", -np.diff(np.sin(np.radians(edges)))
    data["crs"] = (), 0, {"earth_radius": RADIUS / 2}
    data.rho.attrs["grid_mapping"] = "crs"
    expected = band_areas(edges, 24) @ data.rho.sum("lon").values / 4
    assert np.ravel(divfree.check_mass(data).mass) == pytest.approx([expected])


@pytest.mark.parametrize("grid", [tripolar, reduced])
def test_other_grids_have_totals_from_their_areas_and_no_flows(grid):
    data = grid()
    area = data.rho.copy(data=1 + noise(*data.rho.shape) ** 2)
    data = data.expand_dims(level=[500, 850], time=2).assign(area=area)
    data.rho.attrs["cell_measures"] = "area: area"
    assert_close(divfree.check_mass(data).mass, (data.rho * area).sum(area.dims).values)
    with pytest.raises(divfree.InputError, match="curvilinear, tripolar or reduced"):
        divfree.project(data)


def test_true_components_on_a_rotated_grid_are_refused():
    with pytest.raises(divfree.InputError, match="true east"):
        divfree.project(with_rotated_pole(winds(), "{}_wind"))


def test_only_the_user_can_call_the_grid_flat():
    data = on_globe(rho=lambda lon, lat: 1 + 0 * lon)
    with pytest.raises(divfree.InputError, match="no plane"):
        divfree.check_mass(data, spacing=15)
    flat = divfree.check_mass(data, geometry="cartesian")
    assert np.ravel(flat.mass) == pytest.approx([24 * 13 * 15**2])
