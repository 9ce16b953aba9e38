"""What the CF attributes of a netCDF file say is honoured, or refused by name."""

import json
import shlex
from pathlib import Path

import cftime
import netCDF4
import numpy as np
import pytest
import xarray as xr
from support import assert_close, load, mesh, noise, project

DAY = 86400.0
LINE = np.arange(16) * 1e3
EDGES = np.array([0, 10, 20, 30, 100, 300, 1000.0])


@pytest.fixture
def run(batch):
    """Returns the report of a command that must end with `code`, or the message of a refusal."""

    def run(command, code=0):
        output = "" if command.startswith("check") or " -o " in command else "-o out.nc"
        words = shlex.split(f"{command} {output} --overwrite --report report.json")
        found, text = batch.run(words)
        assert found == code, text
        return text if code == 2 else json.loads(Path("report.json").read_text())

    return run


def wave(frames=range(6), length=("m", 1), flow=("m s-1", 1), time=("s", 1), density="kg m-3"):
    """A density that a uniform flow carries. Each unit comes with its size in SI units."""
    t, _, x = mesh(np.array(frames) * DAY, LINE, LINE)
    speed = 16e3 / (60 * DAY)
    rho = 1 + 0.3 * np.sin(2 * np.pi * (x - speed * t) / 16e3)
    u = speed / flow[1] * (rho if "g" in flow[0].split("m")[0] else 1 + 0 * rho)
    dims = ("time", "y", "x")
    return xr.Dataset(
        {
            "rho": (dims, rho, {"units": density}),
            "u": (dims, u, {"units": flow[0]}),
            "v": (dims, 0 * u, {"units": flow[0]}),
        },
        {name: (name, LINE / length[1], {"units": length[0]}) for name in "xy"}
        | {"time": ("time", t[:, 0, 0] / time[1], {"units": time[0]})},
    )


def continuity(run, files="in.nc", option="--velocity", code=0):
    report = run(f"check_mass {files} --density rho {option} u,v --bc periodic", code)
    return report if code == 2 else report["continuity"]["value"]


@pytest.mark.parametrize(
    "units",
    [
        *(
            {"flow": (text, 1), "length": ("km", 1e3)}
            for text in [
                "m s**-1",
                "meter second-1",
                "ms-1",
                "M/S",
                "m.s^-1",
                "[m s^{-1}]",
                "m s⁻¹",
            ]
        ),
        {"flow": ("knots", 1852 / 3600), "time": ("hrs since 2000-1-1", 3600)},
        {"flow": ("m year-1", 1 / 31556925.9747), "time": ("days since 1-1-1 0:0:0", DAY)},
        {"flow": ("m a-1", 1 / 31556925.9747), "length": ("nmi", 1852), "time": ("H", 3600)},
        {"flow": ("mph", 0.44704), "length": ("NM", 1852), "time": ("ka", 31556925974.7)},
        {"flow": ("kph", 1 / 3.6), "time": ("S", 1)},
        {"flow": ("MS-1", 1), "length": ("km", 1e3)},
        {"flow": ("1e-2 m/s", 0.01), "length": ("100 m", 100)},
        {"flow": ("kg m-2 s-1", 1), "length": ("km", 1e3), "time": ("min", 60)},
        {"flow": ("g cm-2 s-1", 10), "length": ("ft", 0.3048)},
        {"flow": ("px/s", 1), "length": ("pixels", 1), "time": ("ms", 1e-3)},
        {"flow": ("pixel/frame", 1), "length": ("px", 1), "time": ("frames", 1)},
        {"flow": ("a.u.", 1), "length": ("dimensionless", 1), "time": ("1", 1), "density": "-"},
        {"flow": ("", 1)},
    ],
    ids=str,
)
def test_a_budget_is_the_same_in_any_units(run, units):
    wave().to_netcdf("in.nc")
    expected = continuity(run)
    wave(**units).to_netcdf("in.nc")
    option = "--momentum" if "m-2" in units["flow"][0] else "--velocity"
    assert continuity(run, option=option) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("units", "option", "cause"),
    [
        ({"length": ("pixel", 1)}, "--velocity", "/u is in 'm s-1' and /x in 'pixel'"),
        ({"time": ("timesteps", DAY)}, "--velocity", "/time in 'timesteps'"),
        ({"flow": ("a.u.", 1)}, "--velocity", "no speed"),
        ({"flow": ("kg m-2 s-1", 1)}, "--velocity", "no speed"),
        ({}, "--momentum", "no speed times the 'kg m-3' of /rho"),
    ],
)
def test_units_that_disagree_stop_a_budget_but_no_projection(run, units, option, cause):
    wave(**units).to_netcdf("in.nc")
    assert cause in continuity(run, option=option, code=2)
    run("project_divfree in.nc --field u,v --bc periodic")


def test_factors_of_ones_own_settle_such_units(run):
    wave(length=("pixel", 1e3), time=("timesteps", DAY)).to_netcdf("in.nc")
    continuity(run, f"in.nc --coords x*1000,y*1000 --time time*{DAY}")


@pytest.mark.parametrize(
    ("field", "equation"),
    [
        ("u,v,rho", "continuity"),
        ("rho,u,v", "continuity"),
        ("rho,v,u", "continuity"),
        ("rho,v,u", "rho_t+u*rho_x+v*rho_y"),
    ],
)
def test_an_equation_takes_its_units_from_a_speed_in_any_place(run, field, equation):
    command = f"check_pde in.nc --field {field} --equation {equation} --bc periodic"
    data = wave(length=("km", 1e3), time=("hours", 3600))
    data.v.attrs["units"] = "cm/s"
    data.to_netcdf("in.nc")
    assert run(command)["input"]["measured"]["value"] == "x in m, t in s"
    data.assign(u=data.u.copy(data=3.6 * data.u.values)).to_netcdf("in.nc")
    run(command, 1)


def test_an_equation_with_a_speed_on_pixels_is_refused(run):
    wave(length=("pixel", 1)).to_netcdf("in.nc")
    assert "/x in 'pixel'" in run("check_pde in.nc --field rho,u,v --equation continuity", 2)
    run("check_pde in.nc --field rho --equation rho_y")


@pytest.mark.parametrize("field", ["u", "rho,u"])
def test_formulas_of_values_have_the_units_of_the_speed(run, field):
    wave(length=("km", 1e3), time=("hours", 3600)).to_netcdf("in.nc")
    formula = ",".join("x+t" for _ in field.split(","))
    run(f"enforce_values in.nc --field {field} --boundary {formula} --scalars --max-change 1e30")
    assert_close(load("u", "out.nc")[:, 0], LINE + DAY * np.arange(6)[:, None])


def slice_of_strain(name, sign, attributes, w_sign=1, w_name="upward_sea_water_velocity"):
    """The flow (x, −z), whose vertical coordinate is `sign` times the depth."""
    depth, x = mesh(5 + 10 * np.arange(8.0), LINE / 100)
    dims = name, "x"
    return xr.Dataset(
        {"u": (dims, x), "w": (dims, w_sign * depth, {"standard_name": w_name})},
        {name: (name, sign * depth[:, 0], attributes), "x": x[0]},
    )


DIRECTIONS = [
    ("level", 1, {"standard_name": "depth"}),
    ("depth", 1, {}),
    ("depth", -1, {}),
    ("deptht", 1, {"axis": "Z"}),
    ("z", -1, {"standard_name": "depth", "positive": "up"}),
    ("z", 1, {"standard_name": "depth"}, -1, "downward_air_velocity"),
    ("z", -1, {"positive": "up"}, -1, "downward_air_velocity"),
]


@pytest.mark.parametrize("case", DIRECTIONS, ids=str)
def test_names_fix_the_direction_of_the_vertical(run, case):
    slice_of_strain(*case).to_netcdf("in.nc")
    assert run("project_divfree in.nc --field u,w")["change"] < 1e-10
    run("check_pde in.nc --field w,u --equation u_x+w_z")


def test_a_depth_that_is_positive_up_is_refused(run):
    slice_of_strain("z", 1, {"standard_name": "depth", "positive": "up"}).to_netcdf("in.nc")
    assert "positive up" in run("project_divfree in.nc --field u,w", 2)


def test_a_coordinate_without_units_is_not_left_behind(run):
    data = wave(length=("km", 1e3))
    del data.y.attrs["units"]
    data.to_netcdf("in.nc")
    assert "/y has no units" in run("project_divfree in.nc --field u,v", 2)


def test_a_reference_and_a_source_are_converted(run):
    data = wave(length=("km", 1e3))
    for name in "uv":
        data[f"true_{name}"] = (100 * data[name]).assign_attrs(units="cm/s")
    data["source"] = (1 + 0 * data.rho).assign_attrs(units="day-1")
    data.to_netcdf("in.nc")
    report = run("project_divfree in.nc --field u,v --reference true_u,true_v")
    assert report["error"]["before"] < 1e-14
    run("project_divfree in.nc --field u,v --source source --ends numpy")
    u, v = load("u", "out.nc"), load("v", "out.nc")
    assert_close(DAY * (np.gradient(u, 1e3, axis=2) + np.gradient(v, 1e3, axis=1)), 1 + 0 * u, 1e-8)
    assert "cannot be compared" in run("project_divfree in.nc --field u,v --reference rho,v", 2)


def test_the_curl_of_a_stream_function_is_in_its_units_and_points_up(run):
    depth, x = mesh(np.arange(8.0), LINE)
    coords = {
        "depth": ("depth", depth[:, 0], {"units": "m", "positive": "down"}),
        "x": ("x", LINE / 1e3, {"units": "km"}),
    }
    psi = (("depth", "x"), 2 * x - 3 * depth, {"units": "m2 s-1"})
    xr.Dataset({"psi": psi}, coords).to_netcdf("in.nc")
    run("reconstruct_curl in.nc")
    assert_close(load("velocity", "out.nc"), np.broadcast_to([3, -2], (8, 16, 2)), 1e-9)


@pytest.mark.parametrize(
    ("calendar", "start"),
    [
        ("standard", "1582-10-02"),
        ("proleptic_gregorian", "1500-02-26"),
        ("julian", "1900-02-26"),
        ("NOLEAP", "2000-02-26"),
        ("366_day", "2001-02-26"),
        ("360_day", "2000-02-28"),
    ],
)
def test_the_files_of_a_series_count_from_their_own_dates(run, calendar, start):
    wave(range(8)).to_netcdf("in.nc")
    expected = continuity(run)
    later = cftime.num2date(4, f"days since {start}", calendar.lower())
    units = [f"days since {start}", f"hours since {later.strftime('%Y-%m-%d')}T06:30:00 +02:00"]
    for k, times in enumerate([np.arange(4.0), 24 * np.arange(4.0) - 4.5]):
        clock = ("time", times, {"units": units[k], "calendar": calendar})
        wave(range(4 * k, 4 * k + 4)).assign_coords(time=clock).to_netcdf(f"in{k}.nc")
    assert continuity(run, "in0.nc in1.nc") == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("variable", "attribute", "cause"),
    [("time", {"calendar": "360_day"}, "calendar 360_day"), ("rho", {"units": "g/cm3"}, "g/cm3")],
)
def test_a_series_has_one_calendar_and_one_unit(run, variable, attribute, cause):
    first, second = (wave(range(k, k + 3), time=("d since 2000-1-1", DAY)) for k in (0, 3))
    second[variable].attrs.update(attribute)
    first.to_netcdf("in0.nc")
    second.to_netcdf("in1.nc")
    assert cause in continuity(run, "in0.nc in1.nc", code=2)


# The type, the attributes, and the number that is stored where values are missing.
MISSING = [
    ("i2", {"scale_factor": 1e-4}, -32767),
    ("u2", {"scale_factor": 1e-4, "add_offset": -2.0}, 65535),
    ("i4", {"scale_factor": 1e-8}, -2147483647),
    ("i2", {"scale_factor": -1e-4, "valid_range": np.int16([-15000, 15000])}, 20000),
    ("i2", {"scale_factor": 1e-4, "valid_max": np.int16(15000), "missing_value": np.int16(7)}, 2e4),
    ("f4", {"valid_range": np.float32([-5, 5])}, -99),
    ("f8", {"valid_min": -5.0, "missing_value": -1e30}, -99),
    ("f8", {"valid_max": 5.0, "scale_factor": 0.5}, 9),
]


def write_with_hole(kind, attributes, stored):
    y, x = mesh(*2 * [np.arange(16) * np.pi / 8])
    hole = np.hypot(x - 3, y - 3) < 0.8
    with netCDF4.Dataset("in.nc", "w") as file:
        for name in "yx":
            file.createDimension(name, 16)
            file.createVariable(name, "f8", name)[:] = x[0]
        file.createVariable("wet", "u1", ("y", "x"))[:] = 255 * ~hole
        for name, values in ("u", np.sin(x) * np.cos(y)), ("v", -np.cos(x) * np.sin(y)):
            variable = file.createVariable(name, kind, ("y", "x"))
            variable.setncatts(attributes)
            variable[:] = values
            variable.set_auto_maskandscale(False)
            variable[:] = np.where(hole, stored, variable[:])
    return hole


@pytest.mark.parametrize("form", MISSING, ids=str)
@pytest.mark.parametrize("excerpt", ["", "--samples 0"])
def test_what_netcdf4_hides_is_missing_and_stays_so(run, form, excerpt):
    hole = write_with_hole(*form)
    assert "fill value" in run("project_divfree in.nc --field u,v", 2)
    run(f"project_divfree in.nc --field u,v --mask wet {excerpt}")
    with netCDF4.Dataset("in.nc") as given, netCDF4.Dataset("out.nc") as result:
        assert (given["u"][:].mask == hole).all()
        assert (result["u"][:].mask == hole).all()
        assert abs(result["u"][:] - given["u"][:]).max() < 0.05
    assert (xr.load_dataset("out.nc").u.isnull() == hole).all()


def column(edges=EDGES, place=0.5, falling=False):
    """Two frames of a density with unequal totals, in cells that their points do not imply."""
    z = edges[:-1] + place * np.diff(edges)
    data = xr.Dataset(
        {
            "rho": (("time", "z", "x"), 2 + noise(2, len(z), 16) / 4),
            "z_bnds": (("z", "nv"), np.c_[edges[:-1], edges[1:]] / 1e3),
        },
        {
            "time": [0.0, 1],
            "x": ("x", LINE, {"units": "m"}),
            "z": ("z", z / 1e3, {"units": "km", "bounds": "z_bnds"}),
        },
    )
    return data.isel(z=slice(None, None, -1)) if falling else data


@pytest.mark.parametrize("falling", [False, True])
@pytest.mark.parametrize("place", [0, 0.3, 0.5])
def test_totals_follow_the_bounds(run, place, falling):
    def totals(path):
        data = xr.load_dataset(path)
        return (data.rho * data.z_bnds.diff("nv")).sum(["z", "x", "nv"]).values * 1e6

    column(place=place, falling=falling).to_netcdf("in.nc")
    run("enforce_mass in.nc")
    assert totals("out.nc") == pytest.approx(totals("in.nc")[0], rel=1e-13)
    run("enforce_mass out.nc --frames 1 --mass 5 -o part.nc")
    assert totals("part.nc") == pytest.approx(5, rel=1e-6)
    run("check_mass part.nc --mass 5")


def test_half_cells_at_the_ends_are_nodes(run):
    x = np.array([0, 1, 3, 4, 8.0])
    edges = np.r_[0, (x[1:] + x[:-1]) / 2, 8]
    bounds = {"x_bnds": (("x", "nv"), np.c_[edges[:-1], edges[1:]])}
    coords = {"x": ("x", x, {"bounds": "x_bnds"})}
    xr.Dataset({"rho": ("x", x**2)} | bounds, coords).to_netcdf("in.nc")
    run(f"check_mass in.nc --mass {np.trapezoid(x**2, x)}")


def test_the_projection_conserves_the_flux_of_the_stated_cells(run):
    data = column(place=0.3).isel(time=0, drop=True)
    data["u"], data["w"] = (data.rho.copy(data=noise(6, 16, seed=k)) for k in (1, 2))
    data.to_netcdf("in.nc")
    run("project_divfree in.nc --field u,w --bc x=periodic,z=wall --scheme box")
    # What passes one column of cells between the walls passes the next.
    transport = np.diff(EDGES) @ load("u", "out.nc")
    assert_close(transport, np.full(16, transport.mean()), 1e-7)


def sea(measure="area: cell_area"):
    """A density with unequal totals, over cells that are not the size of their steps."""
    area = 1 + 0.5 * np.sin(noise(16, 12))
    area[3, 4] = np.nan
    rho = np.where(np.isnan(area), np.nan, 2 + noise(2, 3, 16, 12, seed=1) / 4)
    return xr.Dataset(
        {
            "rho": (("time", "z", "y", "x"), rho, {"cell_measures": measure}),
            "cell_area": (("x", "y"), area.T, {"units": "km2"}),
        },
        {"time": [0.0, 1]}
        | {
            name: (name, line, {"units": "m"})
            for name, line in [("x", LINE[:12]), ("y", LINE[::-1]), ("z", [1.0, 3, 5])]
        },
    )


def test_totals_follow_the_cell_measures(run):
    def totals(path):
        data = xr.load_dataset(path)
        return (data.rho * data.cell_area).sum([*"xyz"]).values * 2e6

    sea().to_netcdf("in.nc")
    project("", 3, "in.nc", "out.nc", program="enforce_mass")
    assert totals("out.nc") == pytest.approx(totals("in.nc")[0], rel=1e-13)
    run("enforce_mass out.nc --frames 1 --mass 1e9 -o part.nc")
    assert totals("part.nc") == pytest.approx(1e9, rel=1e-13)
    run("check_mass part.nc --mass 1e9 --tol 1e-12")


def test_a_measure_that_agrees_with_the_grid_scales_a_budget(run):
    data = wave()
    for name in data:
        data[name].attrs["cell_measures"] = "volume: size area: elsewhere"
    data["size"] = (("y", "x"), np.full((16, 16), 7e6, np.float32), {"units": "m3"})
    data.to_netcdf("in.nc")
    run(f"check_mass in.nc --density rho --velocity u,v --bc periodic --mass {256 * 7e6}")
    run("project_divfree in.nc --field u,v")


def marked(name, **attributes):
    data = wave()
    data["area"] = (("y", "x"), 1e6 + 1e4 * noise(16, 16))
    data["map"] = ((), 0, {"grid_mapping_name": "polar_stereographic"})
    data["web"] = ((), 0, {"grid_mapping_name": "mercator"})
    data["gappy"] = (("x", "nv"), np.c_[LINE - 400, LINE + 400])
    data[name].attrs.update(attributes)
    return data


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (marked("u", cell_measures="area: area"), "the cell measure 'area' is from"),
        (marked("u", cell_measures="area: areacella"), "'areacella'"),
        (marked("u", cell_measures="volume: rho"), "change with time"),
        (marked("u", cell_methods="time: mean y: x: sum"), "cell_methods 'y: sum'"),
        (marked("x", bounds="gappy"), "does not start where"),
        (marked("x", bounds="area"), "two ends for each entry"),
        (marked("x", bounds="lost").isel(x=[0, 1, 3, 7]), "'lost', which is absent"),
        (marked("x", compress="lat lon"), "gathered"),
        (marked("y", formula_terms="a: a b: b orog: orog"), "parametric"),
        (marked("y", standard_name="ocean_s_coordinate_g2"), "ocean_s_coordinate_g2"),
        (marked("y", units="dbar"), "pressure"),
        (marked("u", grid_mapping="web"), "grid_mapping mercator"),
        (marked("u", grid_mapping="map: x y", standard_name="eastward_wind"), "not the east"),
        (
            marked("u", grid_mapping="map").assign_coords(x=("x", LINE / 10, {"units": "km"})),
            "1500 km",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_honoured_is_refused_by_name(run, data, cause):
    data.to_netcdf("in.nc")
    assert cause in run("project_divfree in.nc --field u,v", 2)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (marked("u", grid_mapping="map"), ""),
        (marked("u", grid_mapping="web"), "--coords x,y"),
        (marked("u", cell_measures="area: areacella"), "--spacing 1000"),
        (marked("u", cell_methods="time: sum area: mean"), ""),
        (marked("x", bounds="lost"), ""),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_does_not_bear_on_the_answer_passes(run, data, options):
    data.to_netcdf("in.nc")
    assert run(f"project_divfree in.nc --field u,v {options}")["change"] < 1e-12


def test_model_levels_are_taken_one_by_one_or_at_their_heights(run):
    z, y, x = mesh(EDGES, LINE, LINE)
    dims = ("level", "y", "x")
    level = ("level", np.arange(7), {"standard_name": "model_level_number"})
    fields = {"u": (dims, x), "v": (dims, y), "w": (dims, -2 * z), "height": ("level", EDGES)}
    xr.Dataset(fields, {"x": LINE, "y": LINE, "level": level}).to_netcdf("in.nc")
    for options in ("", "--axes z,y,x", "--spacing 1"):
        assert "model_level_number" in run(f"project_divfree in.nc {options}", 2)
    assert run("project_divfree in.nc --coords x,y,height")["change"] < 1e-12
    assert run("project_divfree in.nc --field u,v --axes n,y,x")["change"] > 0.1
