"""Exact flows, written as ocean models write them, are read on the right faces and so stay."""

import itertools
import shlex

import netCDF4
import numpy as np
import pytest
import xarray as xr
from c_grids import centres, channel_flow, stretched_edges
from support import assert_close, load, noise, project, refusal

SIDES = "--bc x=periodic,y=periodic,z=wall"
STORED = {"low": slice(0, -1), "high": slice(1, None), "both": slice(None)}
STRETCHED = [stretched_edges(6, 3), stretched_edges(5, 2), stretched_edges(7, 4) - 4]
UNIFORM = [np.arange(7) * 0.5, np.arange(6) * 0.4, np.arange(-7, 1) * 0.3]
# The order of the levels, the sign of the coordinate, and its attributes.
VERTICALS = {
    "height": (1, 1, {"positive": "up"}),
    "height from the top": (-1, 1, {"positive": "up"}),
    "depth": (-1, -1, {"positive": "down"}),
    "depth from the bottom": (1, -1, {"positive": "down"}),
    "depth by its standard name": (-1, -1, {"standard_name": "depth"}),
    "xmitgcm": (-1, 1, {"positive": "down", "standard_name": "depth"}),
}


def ocean(faces, vertical="height", edges=STRETCHED, order="zyx"):
    """`faces` is low, high or both for each of x, y and z, where z points up."""
    direction, sign, attributes = VERTICALS[vertical]
    data = xr.Dataset()
    for a, (letter, name, values) in enumerate(zip("xyz", "uvw", channel_flow(edges))):
        kept = STORED[faces[a]]
        dims = [other + "fc"[other != letter] for other in "xyz"]
        data[name] = dims, values[(slice(None),) * a + (kept,)], {"units": "m/s"}
        labels = {"units": "m"} | (attributes if letter == "z" else {})
        for dim, line in (letter + "c", centres(edges[a])), (letter + "f", edges[a][kept]):
            data.coords[dim] = dim, line * (sign if letter == "z" else 1), labels
    levels = slice(None, None, direction)
    return data.isel(zc=levels, zf=levels).transpose(*(a + b for a in order for b in "cf"))


def change(batch, data, options=SIDES):
    data.to_netcdf("in.nc")
    code, text = batch.run(shlex.split(f"project_divfree in.nc -o out.nc --overwrite {options}"))
    assert code == 0, text
    with xr.open_dataset("out.nc") as result:
        return max(float(abs(result[name] - data[name]).max()) for name in "uvw")


def test_every_mix_of_faces_in_every_order_of_axes(batch):
    orders = itertools.cycle(itertools.permutations("xyz"))
    verticals = itertools.cycle(VERTICALS)
    for faces in itertools.product(STORED, repeat=3):
        case = faces, next(verticals), STRETCHED, next(orders)
        assert change(batch, ocean(*case)) < 1e-10, case


@pytest.mark.parametrize("vertical", VERTICALS)
def test_the_users_geometry_keeps_the_files_faces(batch, vertical):
    faces = "high", "low", "high"
    assert change(batch, ocean(faces, vertical, UNIFORM), f"{SIDES} --spacing .5,.4,.3") < 1e-10
    coords = f"--coords xc*1,yc*1,zc*{VERTICALS[vertical][1]} --location faces"
    assert change(batch, ocean(faces, vertical), f"{SIDES} {coords}") < 1e-10


@pytest.mark.parametrize("silent", ["zc", "zf"])
def test_centres_and_faces_share_a_direction_that_only_one_states(batch, silent):
    for faces in STORED:
        data = ocean(("low", "high", faces), "depth")
        del data[silent].attrs["positive"]
        assert change(batch, data) < 1e-10, faces


def test_the_option_overrules_the_file_along_one_axis(batch):
    data = ocean(("high", "high", "high"), "depth", UNIFORM)
    assert change(batch, data, f"{SIDES} --faces z=high") < 1e-10
    assert change(batch, data, f"{SIDES} --faces z=low") > 0.1


def test_components_in_files_of_their_own_with_the_same_names_for_dimensions():
    data = ocean(("high", "high", "high"), "depth")
    for name in "uvw":
        data[name].rename({dim: dim[0] for dim in data[name].dims}).to_netcdf(f"{name}.nc")
    assert project(SIDES, source="u.nc v.nc w.nc", output="out/")["change"] < 1e-10


def numbered(data):
    return data.assign_coords({dim: np.arange(size) for dim, size in data.sizes.items()})


def test_xgcms_shifts_place_faces_that_are_only_numbered(batch):
    original = ocean(("low", "high", "high"), "xmitgcm", UNIFORM)
    data = numbered(original)
    for letter, shift in zip("xyz", (-0.5, 0.5, -0.5)):
        data[letter + "f"].attrs["c_grid_axis_shift"] = shift
    data.coords["Z"] = "zc", original.zc.values, original.zc.attrs
    assert change(batch, data, f"{SIDES} --spacing .5,.4,.3") < 1e-10
    assert "spacing of the grid is unknown" in refusal(f"in.nc {SIDES} -o no.nc")


def test_sgrid_names_the_axes_and_their_padding(batch):
    data = ocean(("low", "high", "both"), edges=UNIFORM)
    data = data.drop_vars(data.coords).rename(xc="MZ", xf="M", yc="NZ", yf="N", zc="K", zf="K1")
    topology = {
        "cf_role": "grid_topology",
        "node_dimensions": "M N",
        "face_dimensions": "MZ: M (padding: high) NZ: N (padding: low)",
        "vertical_dimensions": "K: K1 (padding: none)",
    }
    data["grid"] = (), 0, topology
    for name in "uvw":
        data[name].attrs["grid"] = "grid"
    assert change(batch, data, f"{SIDES} --spacing .5,.4,.3") < 1e-10


def test_mitgcms_dry_and_partial_cells_are_not_taken_for_water(batch):
    data = ocean(("low", "low", "high"), "xmitgcm", UNIFORM)
    data["hFacC"] = ("zc", "yc", "xc"), np.ones((7, 5, 6))
    assert change(batch, data) < 1e-10
    data.hFacC[-1, :, 2] = 0
    data.to_netcdf("in.nc")
    assert "hFacC marks dry cells" in refusal(f"in.nc {SIDES} -o no.nc")
    change(batch, data, f"{SIDES} --solid hFacC==0")
    assert np.abs(load("u", "out.nc")[-1, :, 2:4]).max() == 0 < np.abs(data.u[-1, :, 2:4]).max()
    data.hFacC[-2, :, 2] = 0.4
    data.to_netcdf("in.nc")
    assert "hFacC has partial cells" in refusal(f"in.nc {SIDES} --solid hFacC==0 -o no.nc")
    change(batch, data, f"{SIDES} --solid hFacC==0 --spacing .5,.4,.3")


def test_faces_that_nothing_places_are_refused(batch):
    data = ocean(("low", "low", "low"), edges=UNIFORM)
    data = data.assign_coords(yf=data.yf - 1)
    data.to_netcdf("in.nc")
    assert "--faces y=low" in refusal(f"in.nc {SIDES} -o no.nc")


@pytest.mark.slow
def test_a_chain_keeps_the_faces_of_each_axis():
    data = ocean(("low", "high", "high"), "depth")
    data["u"] += noise(*data.u.shape)
    data.expand_dims(time=[0.0, 1.0]).to_netcdf("in.nc")
    project(f"{SIDES} --frames 1:", 3, "in.nc", "a.nc")
    assert project("", source="a.nc")["change"] < 1e-9
    project(SIDES, source="in.nc", output="parts.nc", program="decompose_field")
    assert project("--field solenoidal", source="parts.nc")["change"] < 1e-9


def write_roms(x_edges, y_edges, *, land=False, depth=None):
    """A basin in ROMS's layout. The edges include those of its outermost cells."""
    psi = noise(len(y_edges) - 2, len(x_edges) - 2)
    water = np.ones((len(y_edges) - 1, len(x_edges) - 1))
    if land:
        psi[2:5, 3:6], water[3:5, 4:6] = 1, 0
    dx, dy = np.meshgrid(np.diff(x_edges), np.diff(y_edges))
    u = np.pad(np.diff(psi, axis=0), ((1, 1), (0, 0)), constant_values=7) / dy[:, 1:]
    v = np.pad(-np.diff(psi, axis=1), ((0, 0), (1, 1)), constant_values=7) / dx[1:]
    variables = {
        "ubar": ("u", np.ma.masked_where(water[:, 1:] * water[:, :-1] == 0, u)),
        "vbar": ("v", np.ma.masked_where(water[1:] * water[:-1] == 0, v)),
        "x_u": ("u", x_edges[1:-1] + 0 * u),
        "y_v": ("v", y_edges[1:-1, None] + 0 * v),
        "pm": ("rho", 1 / dx),
        "pn": ("rho", 1 / dy),
        "mask_rho": ("rho", water),
        "h": ("rho", 50 + 0 * dx if depth is None else depth),
    }
    with netCDF4.Dataset("in.nc", "w") as file:
        for name, (points, values) in variables.items():
            dims = f"eta_{points}", f"xi_{points}"
            for dim, size in zip(dims, values.shape):
                if dim not in file.dimensions:
                    file.createDimension(dim, size)
            file.createVariable(name, "f8", dims, fill_value=1e37)[:] = values
    return u, v


@pytest.mark.parametrize("ranks", [1, pytest.param(3, marks=pytest.mark.slow)])
@pytest.mark.parametrize("land", [False, True])
def test_roms_takes_its_widths_and_its_coast_from_the_file(land, ranks):
    x_edges = stretched_edges(11, 9e3) if land else np.arange(12) * 700.0
    write_roms(x_edges, np.arange(10) * 400.0, land=land)
    project("", ranks, "in.nc", "out.nc")
    with netCDF4.Dataset("in.nc") as before, netCDF4.Dataset("out.nc") as after:
        for name in "ubar", "vbar":
            assert_close(after[name][:].filled(0), before[name][:].filled(0))


def test_roms_walls_are_its_outermost_faces():
    u, v = write_roms(np.arange(12) * 700.0, np.arange(10) * 400.0)
    project("--bc wall", source="in.nc", output="out.nc")
    fixed_u, fixed_v = load("ubar", "out.nc"), load("vbar", "out.nc")
    assert_close(np.diff(fixed_u[1:-1]) / 700, -np.diff(fixed_v[:, 1:-1], axis=0) / 400)
    assert not fixed_u[1:-1, [0, -1]].any() and not fixed_v[[0, -1], 1:-1].any()
    assert (fixed_u[[0, -1]] == u[[0, -1]]).all() and (fixed_v[:, [0, -1]] == v[:, [0, -1]]).all()
    project("", source="in.nc", output="parts.nc", program="decompose_field")
    assert project("--field solenoidal/x,solenoidal/y", source="parts.nc")["change"] < 1e-9


def test_roms_over_a_slope_asks_for_the_depth():
    write_roms(np.arange(12.0), np.arange(10.0), depth=50 + 5 * noise(9, 11))
    assert "Pass --density h to" in refusal("in.nc -o out.nc")
    assert "Density" in project("--density h", source="in.nc", output="out.nc")["text"]


def test_inner_faces_beside_a_wall_must_say_where_it_stands():
    data = xr.Dataset({"u": (("a", "b"), noise(7, 6)), "v": (("c", "d"), noise(8, 5))})
    data.to_netcdf("in.nc")
    options = "--axes x,y --spacing 1 --bc wall"
    assert "--crop x=1" in refusal(f"in.nc {options} -o out.nc")
    project(f"{options} --crop 1", source="in.nc", output="out.nc")
    assert not load("u", "out.nc")[[0, -1], 1:-1].any()
