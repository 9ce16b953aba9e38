"""Winds on a latitude-longitude grid, as xarray holds them."""

import numpy as np
import xarray as xr

RADIUS = 6.371e6
EAST, NORTH = {"units": "degrees_east"}, {"units": "degrees_north"}


def on_globe(latitudes=None, longitudes=None, **formulas):
    """Each formula takes the longitude and the latitude in radians."""
    latitudes = np.linspace(-90, 90, 13) if latitudes is None else latitudes
    longitudes = np.arange(24) * 15.0 if longitudes is None else longitudes
    lon, lat = np.meshgrid(np.radians(longitudes), np.radians(latitudes))
    arrays = {name: (("lat", "lon"), formula(lon, lat)) for name, formula in formulas.items()}
    return xr.Dataset(arrays, {"lat": ("lat", latitudes, NORTH), "lon": ("lon", longitudes, EAST)})


def winds(**grid):
    """A rotation over the poles, and a divergent flow that no mirror or turn maps to itself."""
    data = on_globe(
        u=lambda lon, lat: np.sin(lat) * np.cos(lon) + np.cos(lat) * np.cos(2 * lon + 1),
        v=lambda lon, lat: -np.sin(lon) + np.cos(lat) * (0.3 + np.sin(lat) * np.sin(lon + 2)),
        rho=lambda lon, lat: 2 + np.sin(lat) + np.cos(lat) ** 2 * (1 + np.cos(lon)),
        **grid,
    )
    data.u.attrs["units"] = data.v.attrs["units"] = "m s-1"
    return data


def band_areas(edges, columns):
    return RADIUS**2 * 2 * np.pi / columns * np.abs(np.diff(np.sin(np.radians(edges))))
