"""Latitude-longitude files as they come. Each must give what the same winds in a clean file do."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from support import assert_close, noise, project, save
from vtk_support import read_series, values_and_positions
from vtkmodules.util.numpy_support import vtk_to_numpy
from weather_files import EAST, NORTH, RADIUS, band_areas, on_globe, winds

VIOLATION, CANNOT_JUDGE = 1, 4


@pytest.fixture
def run(batch):
    def report(data, options="", program="project_divfree", code=0, source="in.nc"):
        """Returns the report, or the message of a refusal."""
        if data is not None:
            data.to_netcdf("in.nc")
        output = "" if program.startswith("check") else "-o out.nc"
        words = f"{program} {source} {output} --overwrite --report report.json {options}"
        found, text = batch.run(shlex.split(words))
        assert found == code, text
        return text if code == 2 else json.loads(Path("report.json").read_text())

    return report


def result():
    return xr.load_dataset("out.nc", decode_times=False, decode_timedelta=False)


def angles(data, convert, **attributes):
    lines = {name: (name, convert(data[name].values), attributes) for name in ("lat", "lon")}
    return data.assign_coords(lines)


def from_the_date_line(data):
    return data.roll(lon=12, roll_coords=True)


def signed(data):
    return data.assign_coords(lon=("lon", (data.lon.values + 180) % 360 - 180, EAST))


def with_repeated_end(data):
    return data.isel(lon=[*range(24), 0]).assign_coords(lon=("lon", np.arange(25) * 15.0, EAST))


def on_index_dimensions(data):
    lon, lat = np.meshgrid(data.lon, data.lat)
    bare = data.drop_vars(["lat", "lon"]).rename(lat="j", lon="i")
    return bare.assign_coords(nav_lat=(("j", "i"), lat, NORTH), nav_lon=(("j", "i"), lon, EAST))


def in_centimetres(data):
    return data.assign({name: (100 * data[name]).assign_attrs(units="cm/s") for name in "uv"})


def as_forecast(data):
    return data.expand_dims(
        number=2,
        time=np.array(["2020-01-01", "2020-01-02"], "datetime64[ns]"),
        prediction_timedelta=np.array([6, 12], "timedelta64[h]").astype("timedelta64[ns]"),
        level=[500, 850, 1000],
    )


def with_rotated_pole(data, kind):
    data = data.rename(lat="rlat", lon="rlon").assign(
        pole=((), 0, {"grid_mapping_name": "rotated_latitude_longitude"})
    )
    for name, direction in (("u", "eastward"), ("v", "northward")):
        marks = {"standard_name": kind.format(direction)} if kind else {}
        data[name] = data[name].assign_attrs(grid_mapping="pole", **marks)
    return data


FORMS = {
    "north first": lambda data: data.isel(lat=slice(None, None, -1)),
    "from -180": lambda data: signed(from_the_date_line(data)),
    "a jump at 360": from_the_date_line,
    "a jump at 180": signed,
    "360 repeated": with_repeated_end,
    "longitude first": lambda data: data.transpose("lon", "lat"),
    "plain degrees": lambda data: angles(data, np.float32, units="degrees"),
    "no units": lambda data: angles(data, np.float64),
    "radians": lambda data: angles(data, lambda x: np.float32(np.radians(x)), units="radians"),
    "radians without units": lambda data: angles(data, np.radians),
    "known by units": lambda data: data.rename(lat="row", lon="column"),
    "a meshgrid": on_index_dimensions,
    "cm/s": in_centimetres,
    "a forecast": as_forecast,
    "a rotated pole": lambda data: with_rotated_pole(data, "grid_{}_wind"),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_projection(run, form):
    clean = run(winds())
    assert clean["input"]["geometry"]["value"].startswith("sphere")
    expected = FORMS[form](result())
    run(FORMS[form](winds()))
    for name in "uv":
        assert_close(result()[name].values, expected[name].values, 1e-6)
    run(None, source="out.nc", program="check_mass", options="--velocity u,v")


@pytest.mark.parametrize(
    "names",
    [
        ("u_component_of_wind", "v_component_of_wind"),
        ("10m_u_component_of_wind", "10m_v_component_of_wind"),
        ("eastward_wind_0", "northward_wind_0"),
        ("u500", "v500"),
        ("u10m", "v10m"),
        ("U", "V"),
    ],
)
def test_winds_are_found_by_name_and_the_vertical_one_is_left_alone(run, names):
    data = winds().rename(dict(zip("uv", names)))
    report = run(data.assign(w=data.rho))
    assert report["input"]["field"]["value"] == "x = /{}, y = /{}; float64".format(*names)


def test_packed_winds_in_two_files(run):
    for name in "uv":
        packing = {"dtype": "int16", "scale_factor": -1e-4, "add_offset": 0.1, "_FillValue": -32767}
        winds()[[name]].to_netcdf(f"{name}.nc", encoding={name: packing})
    run(xr.merge([xr.load_dataset(f"{name}.nc").drop_encoding() for name in "uv"]))
    project("", source="u.nc v.nc", output="fixed/")
    for name in "uv":
        assert_close(xr.load_dataset(f"fixed/{name}.nc")[name].values, result()[name].values, 1e-6)


def test_components_on_different_levels_are_refused(run):
    for name, level in (("u", 200), ("v", 850)):
        winds()[[name]].assign_coords(level=((), level, {"units": "hPa"})).to_netcdf(f"{name}.nc")
    assert "850 and 200" in run(None, source="u.nc v.nc", program="check_mass", code=2)


def total(run, data, options=""):
    return run(data, f"--density rho {options}", "check_mass", CANNOT_JUDGE)["mass_first"]


@pytest.mark.parametrize("stated", ["gw", "edges", "bounds"])
def test_bands_have_the_areas_that_the_file_states(run, stated):
    """The weights are not those of the latitudes, so that only reading them gives this total."""
    edges = np.array([90, 50, 35, 0, -10, -60, -90.0])
    data = winds(latitudes=np.array([75, 45, 15, -5, -45, -75.0]))
    if stated == "gw":
        data["gw"] = "lat", -np.diff(np.sin(np.radians(edges)))
    else:
        pairs = ("lat", "ends"), np.stack([edges[:-1], edges[1:]], 1)
        data["latb"] = ("latb", edges) if stated == "edges" else pairs
        data.lat.attrs[stated] = "latb"
    assert total(run, data) == pytest.approx(band_areas(edges, 24) @ data.rho.sum("lon").values)


@pytest.mark.parametrize(
    ("mapping", "radius"),
    [
        ({"earth_radius": 3389.5e3}, 3389.5e3),
        ({"semi_major_axis": 6378137.0, "inverse_flattening": 298.257223563}, 6371008.7714),
    ],
)
def test_a_grid_mapping_gives_the_radius(run, mapping, radius):
    data = on_globe(rho=lambda lon, lat: 1 + 0 * lon)
    data["crs"] = (), 0, {"grid_mapping_name": "latitude_longitude", **mapping}
    data.rho.attrs.update(grid_mapping="crs", cell_measures="area: areacella")
    assert total(run, data) == pytest.approx(4 * np.pi * radius**2, 1e-10)


def test_stated_areas_give_the_totals_and_must_be_the_bands_for_a_flow(run):
    """This model's Earth is a little larger than ours, and it stores its areas in float32."""
    edges = np.clip(np.linspace(97.5, -97.5, 14), -90, 90)
    data = winds(latitudes=np.linspace(90, -90, 13))
    run(data)
    expected = result()
    areas = np.float32(1.002 * band_areas(edges, 24)[:, None] + 0 * data.rho)
    data["areacella"] = data.rho.dims, areas, {"units": "m2"}
    for name in ("u", "v", "rho"):
        data[name].attrs["cell_measures"] = "area: areacella"
    assert total(run, data) == pytest.approx((data.rho.values * areas).sum(), 1e-12)
    run(data)
    assert_close(result().u.values, expected.u.values)
    data.areacella[3] *= 1.1
    assert total(run, data) == pytest.approx(float((data.rho * data.areacella).sum()), 1e-12)
    assert "cell_measures" in run(data, code=2)


def test_a_flow_beside_a_density_is_converted_to_metres(run):
    data = winds().expand_dims(time=[0.0, 1e5, 2e5])
    expected, found = (
        run(form, "--density rho --velocity u,v", "check_mass", VIOLATION)["frames"]
        for form in (data, in_centimetres(data))
    )
    assert found["kinetic_energy"] == pytest.approx(expected["kinetic_energy"])


def test_missing_values_that_stay_in_place_are_land(run):
    data = winds().expand_dims(time=3, depth=[5.0, 50.0]).copy(deep=True)
    sea = np.ones(data.u.shape, bool)
    sea[:, 1, 4:8, 5:12] = False
    run(data.assign(sea=(data.u.dims, sea * 1.0)), "--mask sea --bc mask=wall")
    expected = result().where(sea)
    run(data.where(sea), "--bc mask=wall")
    np.testing.assert_allclose(result().u, expected.u, atol=1e-12)
    assert any("mask=wall" in note for note in run(data.where(sea))["notes"])
    sea[2, :, 0, 0] = False
    assert "NaN" in run(data.where(sea), code=2)


def tripolar():
    """Its dimensions have nominal angles, which are true for the first row and column."""
    data = winds()
    lon, lat = np.meshgrid(data.lon, data.lat)
    bent = lat - 20 * np.sin(np.radians(lon)) ** 2 * np.maximum(lat / 90, 0) ** 4
    return data.assign_coords(geolat=(data.u.dims, bent, NORTH), geolon=(data.u.dims, lon, EAST))


def reduced():
    return winds().stack(values=["lat", "lon"]).reset_index("values").isel(values=slice(20, -20))


@pytest.mark.parametrize("grid", [tripolar, reduced])
def test_other_grids_have_totals_from_their_areas_and_no_flows(run, grid):
    data = grid()
    assert "cell_measures" in run(data, "--density rho", "check_mass", 2)
    area = data.rho.copy(data=1 + noise(*data.rho.shape) ** 2)
    data = xr.concat([data, data.assign(rho=1.1 * data.rho)], "time").assign(area=area)
    data.rho.attrs["cell_measures"] = "area: area"
    totals = (data.rho * area).sum(area.dims).values
    assert_close(run(data, "--density rho", "check_mass", 1)["mass"][0], totals)
    assert "--velocity" not in str(run(data, "", "check_mass", 1)["notes"])
    run(data, "--density rho", "enforce_mass")
    assert_close((result().rho * area).sum(area.dims).values, totals[[0, 0]])
    run(None, program="check_mass", source="out.nc")
    run(data, "--density rho --frames 0:2", "enforce_mass")
    assert run(None, program="check_mass", source="out.nc")["mass_last"] == pytest.approx(totals[0])
    assert "curvilinear, tripolar or reduced" in run(data, code=2)
    assert "curvilinear, tripolar or reduced" in run(data, "--geometry sphere", code=2)


def test_the_volumes_of_an_ocean_give_one_total_over_its_levels(run):
    data = winds().expand_dims(depth=[5.0, 50.0])
    data["volcello"] = data.rho.copy(data=1 + noise(*data.rho.shape) ** 2)
    data.rho.attrs["cell_measures"] = "area: areacello volume: volcello"
    assert total(run, data) == pytest.approx(float((data.rho * data.volcello).sum()))


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        (winds(), "--spacing 15", "which is no plane"),
        (winds(), "--coords 'lon*111e3,lat*111e3'", "which is no plane"),
        (winds(), "--geometry sphere --spacing 15", "Drop --spacing"),
        (winds(), "--geometry sphere --coords lat,lon", "x must be the longitude"),
        (angles(winds(), lambda x: x / 100), "", "may be radians"),
        (angles(winds(), lambda x: np.arange(x.size)), "", "the numbers of the points"),
        (with_rotated_pole(winds(), "{}_wind"), "", "true east"),
        (with_rotated_pole(winds(), ""), "", "--geometry sphere"),
        (winds().rename(u="u500", v="v500").assign(u850=winds().u, v850=winds().v), "", "--field"),
    ],
)
def test_what_cannot_be_honoured_is_refused(run, data, options, words):
    assert words in run(data, options, code=2)


def test_the_user_may_call_the_grid_flat(run):
    data = on_globe(rho=lambda lon, lat: 1 + 0 * lon)
    assert total(run, data, "--geometry cartesian") == pytest.approx(24 * 13 * 15**2)


def test_a_small_patch_with_a_spacing_is_flat_and_the_report_says_so(run):
    report = run(angles(winds(), lambda x: x / 100, units="degrees"), "--spacing 16e3")
    assert any("for a plane" in note for note in report["notes"])


def test_the_export_of_a_split_has_both_potentials(run):
    run(winds(), "--vtk globe.pvd", "decompose_field")
    (globe,) = read_series("globe.pvd").values()
    for name in ("chi", "streamfunction"):
        shown, _ = values_and_positions(globe, name)
        assert_close(shown.reshape(13, 25)[:, :24] / RADIUS, result()[name].values / RADIUS, 1e-6)


def test_angles_beside_plain_arrays(run):
    data = winds()
    run(data)
    save(**{name: data[name].values for name in ("u", "v", "lat", "lon")})
    project("")
    assert_close(xr.load_dataset("out.h5").u.values, result().u.values)


@pytest.mark.parametrize(
    ("form", "options", "ranks"),
    [
        ("north first", "", 1),
        ("360 repeated", "--vtk-stride 5", 1),
        ("from -180", "--location centres", 1),
        ("longitude first", "", 3),
        pytest.param("north first", "--location centres", 3, marks=pytest.mark.slow),
    ],
)
def test_the_export_is_a_closed_globe_with_vectors_in_space(form, options, ranks):
    """A rotation about the x axis has the velocity (0, -z, y)."""
    on_cells = "centres" in options
    data = on_globe(
        np.arange(-85.0, 90, 10) if on_cells else None,
        u=lambda lon, lat: -np.sin(lat) * np.cos(lon),
        v=lambda lon, lat: np.sin(lon),
    )
    FORMS[form](data).to_netcdf("in.nc")
    project(f"--vtk globe.pvd {options}", ranks, "in.nc", "out.nc")
    (globe,) = read_series("globe.pvd").values()
    velocity, places = values_and_positions(globe, "velocity_original")
    x, y, z = (places / np.linalg.norm(places, axis=1, keepdims=True)).T
    assert_close(velocity, np.stack([0 * x, -z, y], 1), 0.04 if on_cells else 1e-6)
    points = vtk_to_numpy(globe.GetPoints().GetData()).reshape(-1, globe.GetExtent()[1] + 1, 3)
    np.testing.assert_allclose(np.linalg.norm(points, axis=-1), RADIUS, 1e-14)
    assert np.array_equal(points[:, 0], points[:, -1])
    assert np.array_equal(points[[0, -1], 0], [[0, 0, -RADIUS], [0, 0, RADIUS]])
