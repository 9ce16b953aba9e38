"""The functions on xarray objects: against closed forms, and against the programs on one file."""

import subprocess
import sys

import cftime
import divfree
import numpy as np
import pytest
import xarray as xr
from divfree import _core
from support import ROOT, assert_close, mesh, noise
from support import project as run_program
from test_cf import (
    DIRECTIONS,
    EDGES,
    LINE,
    MISSING,
    column,
    marked,
    sea,
    slice_of_strain,
    wave,
    write_with_hole,
)
from test_staggering import ocean as model_output


def ocean():
    """A noisy flow with a depth, stated cells, a falling axis, and three orders and units."""
    data = column(place=0.3).drop_vars("rho")
    data.z.attrs["positive"] = "down"
    data.coords["y"] = ("y", -LINE[:9] / 1e3, {"units": "km"})
    data.coords["time"] = (
        "time",
        [6, 18],
        {"units": "hours since 2000-2-28", "calendar": "noleap"},
    )
    for seed, (name, units) in enumerate([("u", "m/s"), ("v", "cm s-1"), ("w", "mm/min")]):
        attributes = {"units": units, "long_name": name * 2}
        data[name] = (("time", "z", "y", "x"), noise(2, 6, 9, 16, seed=seed), attributes)
    data["v"] = data.v.transpose("x", "time", "y", "z")
    return data


def c_grid(faces):
    """A flow without divergence on the low or high faces of uneven cells, or on both."""
    x, y = np.array([0, 1, 3, 4, 6, 9.0]), EDGES / 100
    psi = noise(7, 6)
    kept = {"low": slice(-1), "high": slice(1, None), "both": slice(None)}
    along_x, along_y = (kept[face] for face in faces)
    u = np.diff(psi, axis=0) / np.diff(y)[:, None]
    v = -np.diff(psi, axis=1) / np.diff(x)
    lines = {"xc": (x[1:] + x[:-1]) / 2, "yc": (y[1:] + y[:-1]) / 2}
    return xr.Dataset(
        {"u": (("yc", "xg"), u[:, along_x]), "v": (("yg", "xc"), v[along_y])},
        lines | {"xg": x[along_x], "yg": y[along_y]},
    )


def labelled_channels():
    coords = {"component": ["p", "v", "u"], "y": LINE, "x": LINE[:9], "member": [4]}
    dims = ("y", "component", "member", "x")
    return xr.DataArray(noise(16, 3, 1, 9), coords, dims, "pred").to_dataset()


@pytest.mark.parametrize("decoding", [{}, {"decode_coords": "all"}, {"decode_times": False}])
@pytest.mark.parametrize(
    ("data", "function", "program", "keywords"),
    [
        (ocean(), "project", "project_divfree", {"bc": "z=wall"}),
        (labelled_channels(), "project", "project_divfree", {"bc": "periodic"}),
        (c_grid(["low", "high"]) ** 2, "project", "project_divfree", {}),
        (column(falling=True), "enforce_mass", "enforce_mass", {}),
        (sea(), "enforce_mass", "enforce_mass", {}),
        (
            wave(length=("km", 1e3), time=("hours since 2000-01-01", 3600)),
            "enforce_values",
            "enforce_values",
            {"field": "u,v", "boundary": "x*t/1e12,y/1e6", "bc": "fixed", "location": "nodes"},
        ),
    ],
    ids=["ocean", "channels", "faces", "bounds", "measures", "values"],
)
def test_python_and_the_programs_agree_on_a_file(
    batch, data, function, program, keywords, decoding
):
    data.to_netcdf("in.nc")
    options = [word for key, value in keywords.items() for word in (f"--{key}", value)]
    code, text = batch.run([program, "in.nc", "-o", "out.nc", *options])
    assert code == 0, text
    given = xr.load_dataset("in.nc", **decoding)
    result = getattr(divfree, function)(given, **keywords)
    xr.testing.assert_allclose(result, xr.load_dataset("out.nc", **decoding), rtol=1e-8, atol=1e-9)
    assert not result.equals(given)
    assert all(result[name].attrs == given[name].attrs for name in given.variables)


@pytest.fixture(scope="module")
def batch():
    from batch import Batch

    process = Batch()
    yield process
    process.close()


@pytest.mark.parametrize("faces", [("low", "high"), ("both", "both"), ("high", "both")])
def test_an_exact_staggered_flow_stays(faces):
    data = c_grid(faces)
    for given in (data, data.isel(yc=slice(None, None, -1), yg=slice(None, None, -1))):
        xr.testing.assert_allclose(divfree.project(given), given, atol=1e-9)


def strain():
    """(x, −z) in a slice, against a depth in other units."""
    depth, x = mesh(EDGES, LINE)
    coords = {
        "depth": ("depth", EDGES, {"units": "m", "positive": "down"}),
        "x": ("x", LINE / 1e3, {"units": "km"}),
    }
    u = xr.DataArray(x, coords, ("depth", "x"), "u", {"units": "m/s"})
    return u, u.copy(data=100 * depth).rename("w").assign_attrs(units="cm/s").T


def test_each_form_of_a_field_comes_back_as_it_came():
    u, w = strain()
    for result, given in zip(divfree.project((u, w)), (u, w)):
        xr.testing.assert_allclose(result, given, atol=1e-7)
        assert (result.name, result.attrs) == (given.name, given.attrs)
    stacked = xr.concat([u, w / 100], "component").assign_attrs(units="m/s").astype(np.float32)
    result, report = divfree.project(stacked, reference=(u, w), return_report=True)
    assert (result.dims, result.dtype) == (stacked.dims, np.float32)
    assert report.error.after < 1e-6


@pytest.mark.parametrize("case", DIRECTIONS, ids=str)
def test_names_fix_the_direction_of_the_vertical(case):
    data = slice_of_strain(*case)
    xr.testing.assert_allclose(divfree.project(data, field="u,w"), data, atol=1e-7)
    assert divfree.check_pde(data, field="w,u", equation="u_x+w_z").verdict != "violation"


@pytest.mark.filterwarnings("ignore:the input flows through")
@pytest.mark.parametrize("faces", ["low", "high", "both"])
@pytest.mark.parametrize("silent", ["zc", "zf"])
def test_centres_and_faces_share_a_direction_that_only_one_states(silent, faces):
    data = model_output(("low", "high", faces), "depth")
    del data[silent].attrs["positive"]
    result = divfree.project(data, bc="x=periodic,y=periodic,z=wall")
    xr.testing.assert_allclose(result, data, atol=1e-9)


@pytest.mark.parametrize("field", ["u,v,rho", "rho,u,v"])
def test_an_equation_takes_its_units_from_a_speed_in_any_place(field):
    data = wave(length=("km", 1e3), time=("hours", 3600))
    for factor in 1, 3.6:
        data.u.values *= factor
        report = divfree.check_pde(data, field=field, equation="continuity", bc="periodic")
        assert (report.verdict == "violation") == (factor != 1)
    with pytest.raises(divfree.InputError, match="'pixel'"):
        divfree.check_pde(wave(length=("pixel", 1)), field=field, equation="continuity")


def test_a_stream_function_in_sverdrups_gives_a_transport_per_width():
    y, _ = mesh(LINE / 1e3, LINE)
    coords = {name: (name, LINE / 1e3, {"units": "km"}) for name in "xy"}
    flow = divfree.curl(xr.DataArray(y, coords, ("y", "x"), "psi", {"units": "Sv"}))
    factor = _core.Unit(flow.units).factor_to(_core.Unit("m2 s-1"))
    assert_close(factor * flow.sel(component="x").values, 1e3 + 0 * y, 1e-9)


def test_a_spacing_keeps_the_direction_of_a_falling_axis():
    y, x = mesh(LINE[::-1], LINE)
    data = xr.Dataset({"u": (("y", "x"), x), "v": (("y", "x"), -y)}, {"x": LINE, "y": y[:, 0]})
    xr.testing.assert_allclose(divfree.project(data, spacing=1e3), data, atol=1e-7)


def test_dimensions_without_names_go_by_axes():
    rho, u = 2 + noise(3, 8, 8), noise(3, 2, 8, 8)
    grid = {"axes": "t,c,x,y", "spacing": 1, "dt": 1}
    report = divfree.check_mass(xr.DataArray(rho), velocity=xr.DataArray(u), **grid)
    assert_close(report.continuity, divfree.check_mass(rho, velocity=u, **grid).continuity)


def test_potentials_carry_their_units():
    data = wave(length=("km", 1e3), flow=("cm/s", 0.01)).drop_vars("rho")
    data["v"].values = noise(6, 16, 16)
    parts = divfree.decompose(data, bc="periodic")
    xr.testing.assert_allclose(sum(part[1] for part in parts[:3]), data.v)
    velocity = divfree.curl(parts.potential, bc="periodic")
    assert _core.Unit(velocity.units).factor_to(_core.Unit("m/s")) == pytest.approx(0.01)
    assert_close(velocity.sel(component="y"), parts.solenoidal[1], 1e-9)


@pytest.mark.parametrize(
    "times",
    [
        np.datetime64("2000-02-27") + np.arange(6) * np.timedelta64(1, "D"),
        np.arange(6) * np.timedelta64(24, "h"),
        cftime.num2date(np.arange(6), "days since 2000-02-27", "360_day"),
    ],
    ids=["dates", "durations", "cftime"],
)
def test_a_budget_takes_decoded_times(times):
    wave().to_netcdf("in.nc")
    options = "--density rho --velocity u,v --bc periodic"
    expected = run_program(options, source="in.nc", program="check_mass")["continuity"]["value"]
    data = wave(length=("km", 1e3), flow=("kg m-2 s-1", 1)).assign_coords(time=times)
    for report in (
        divfree.check_mass(data, momentum="u,v", bc="periodic"),
        divfree.check_mass(data.rho.T, momentum=(data.u, data.v), bc="periodic"),
    ):
        assert report.findings["continuity"].value == pytest.approx(expected, rel=1e-6)


def test_an_equation_knows_the_names_of_the_variables():
    data = wave(length=("km", 1e3), time=("days since 2000-01-01", 86400))
    check = divfree.check_pde(xr.decode_cf(data), field="u,v,rho", equation="rho_t + u*rho_x")
    assert check.residual.value < 0.05


def test_an_orbit_keeps_its_labels():
    t = np.linspace(0, 3, 40)
    coords = {"component": ["y", "x"], "time": ("time", t, {"units": "s"})}
    circle = xr.DataArray([np.sin(t), np.cos(t)], coords, attrs={"units": "km"})
    orbit = divfree.reparam_polar(position=circle.expand_dims(body=["a", "b"]))
    assert_close(orbit.velocity.sel(body="b", component="y"), np.cos(t), 1e-4)
    assert orbit.angular_momentum.sel(body="a") == pytest.approx(1, abs=1e-4)
    assert _core.Unit(orbit.velocity.units).factor_to(_core.Unit("m/s")) == 1000


@pytest.mark.parametrize("form", MISSING, ids=str)
def test_what_netcdf4_hides_is_missing_here_too(form):
    hole = write_with_hole(*form)
    data = xr.load_dataset("in.nc")
    with pytest.raises(divfree.InputError, match="finite|NaN"):
        divfree.project(data)
    divfree.project(data, mask="wet").to_netcdf("out.nc")
    assert (xr.load_dataset("out.nc").u.isnull() == hole).all()


def shifted():
    data = wave()
    return data.u, data.v.assign_coords(time=data.time + 86400)


@pytest.mark.parametrize(
    ("field", "cause"),
    [
        (wave().rename(x="lon", y="lat"), "must be the longitude in degrees"),
        (marked("y", units="degrees_north"), "latitude-longitude"),
        (marked("y", units="pixel"), "cannot be compared"),
        (marked("v", units="K"), "cannot be compared"),
        (marked("y", standard_name="ocean_sigma_coordinate"), "ocean_sigma_coordinate"),
        (marked("u", cell_measures="area: area"), "the cell measure 'area'"),
        (marked("u", cell_methods="area: sum"), "cell_methods"),
        (marked("u", grid_mapping="web"), "mercator"),
        ((ocean().u, ocean().v, ocean().w), "'z_bnds', which is absent"),
        (wave().drop_vars([*"xy"]).assign_coords(lat=wave().rho[0].variable), "latitude"),
        (shifted(), "disagree: entry 0"),
        (wave().rename(x="i", y="j"), "pass `axes`"),
        (wave().drop_vars("x"), "spacing of the grid is unknown"),
        (wave().rename(rho="mask"), "does not say what it marks"),
        (wave().rename(u="a", v="b"), 'field="u,v"'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_honoured_is_refused(field, cause):
    with pytest.raises(divfree.InputError, match=cause):
        divfree.project(field)


def test_dry_cells_need_a_solid():
    data = wave()
    data.coords["hFacC"] = ("y", "x"), np.pad(np.zeros((4, 4)), 6, constant_values=1)
    with pytest.raises(divfree.InputError, match="dry cells"):
        divfree.project(data)
    fixed = divfree.project(data, solid=data.hFacC == 0)
    assert not fixed.u.where(data.hFacC == 0, 0).any() and fixed.u.any()


@pytest.mark.parametrize(
    "calendar", ["standard", "proleptic_gregorian", "julian", "noleap", "all_leap", "360_day"]
)
def test_calendars_count_days_as_cftime_does(calendar):
    def clock(units):
        return _core.Variable.of("time", [], {"units": units, "calendar": calendar}, {})

    start = "hours since 0001-01-01"
    for hours in np.random.default_rng(0).integers(0, 24 * 365 * 2500, 200):
        date = cftime.num2date(hours, start, calendar)
        assert _core.change_of_clock(clock(f"days since {date}"), clock(start)) == (24, hours)


def test_xarray_is_not_imported_for_plain_arrays():
    code = (
        "import sys, numpy, divfree; divfree.project(numpy.ones((2, 8, 8)), axes='cxy', spacing=1);"
        "assert 'xarray' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_manual_s_example_runs():
    names = {}
    exec((ROOT / "docs/xarray.md").read_text().split("```python")[1].split("```")[0], names)
    assert not names["fixed"].equals(names["data"])
