"""A density that differs between frames, as the depth of shallow water does."""

import divfree
import numpy as np
import pytest
import xarray as xr
from support import load, mesh, noise, project, save

LON, LAT = np.arange(0, 360, 20.0), np.arange(-80, 90, 20.0)
GLOBE = {"axes": "t,c,y,x", "geometry": "sphere", "coords": (LON, LAT)}


def depth_and_flow():
    t, y, x = mesh(np.arange(3), np.radians(LAT), np.radians(LON))
    return 1e3 + 400 * np.cos(y) * np.sin(x - t), noise(3, 2, 9, 18)


@pytest.mark.parametrize("has_land", [False, True])
def test_the_flow_carries_the_change_of_depth(has_land):
    depth, u = depth_and_flow()
    land = np.zeros((9, 18), bool)
    land[3:5, 4:8] = has_land
    depth[:, land] = np.nan
    keywords = {"solid": land, "balance": True} if has_land else {}
    v = divfree.project(1e6 * u, density=depth, dt=0.5, **GLOBE, **keywords)
    save(u=1e6 * u, h=depth, land=1.0 * land, lon=LON, lat=LAT)
    options = "--field u --axes t,c,y,x --coords lon,lat --geometry sphere --density h --dt 0.5"
    project(options + " --solid land --balance" * has_land)
    assert np.abs(load("u") - v).max() < 1e-7 * np.abs(v).max()
    with pytest.raises(divfree.InputError, match="needs the times"):
        divfree.project(u, density=depth, **GLOBE, **keywords)


def test_a_gas_that_thins_flows_out_of_its_cells():
    t = np.array([0, 0.1, 0.4])
    density = (2 - t**2)[:, None, None] + np.zeros((5, 6))
    faces = noise(3, 6, 6), noise(3, 5, 7)
    u, v = divfree.project(
        faces, density=density, time=t, axes="t,x,y", spacing=1, location="faces"
    )
    outflow = density * (np.diff(u, axis=1) + np.diff(v, axis=2))
    assert np.abs(outflow - 2 * t[:, None, None]).max() < 1e-8


def test_xarray_matches_the_depth_and_the_times_by_their_labels():
    depth, u = depth_and_flow()
    dims = "time", "lat", "lon"
    data = xr.Dataset(
        {"u": (dims, u[:, 0]), "v": (dims, u[:, 1]), "h": (dims[::-1], depth.T)},
        {"time": np.array([0, 6, 12], "m8[h]"), "lat": LAT, "lon": LON},
    )
    data.u.attrs["units"] = data.v.attrs["units"] = "m/s"
    expected = divfree.project(u, density=depth, dt=6 * 3600, **GLOBE)[:, 1]
    assert np.abs(divfree.project(data, density=data.h).v - expected).max() < 1e-7


def test_a_dry_cell_in_a_later_frame_is_refused():
    depth, u = depth_and_flow()
    depth[2, 4, 4] = 0
    with pytest.raises(divfree.InputError, match="`density` must be positive"):
        divfree.project(u, density=depth, **GLOBE)
