"""Grids on a sphere, and flows on them whose potentials are known."""

import numpy as np
from support import save

RADIUS = 6.371e6
READING = "--axes y,x --coords lon,lat --geometry sphere"
GLOBAL = ("poles", "centres", "gaussian", "one pole", "even rows")
PARTIAL = ("hemisphere", "band", "region", "sector")


class Sphere:
    """A grid with steps of about 180° / n. Its angles `lon` and `lat` are in radians."""

    def __init__(self, kind, n):
        nodes, weights = np.polynomial.legendre.leggauss(n)
        rows, columns = np.linspace(90, -90, n + 1), np.arange(2 * n) * 180 / n - 180
        self.rows = {
            "centres": rows[1:] + 90 / n,
            "gaussian": np.degrees(np.arcsin(nodes))[::-1],
            "one pole": rows[:-1],
            "even rows": np.linspace(90, -90, n),
            "hemisphere": rows[: n // 2 + 1],
            "sector": rows[: n // 2 + 1],
            "band": rows[n // 6 : 2 * n // 3 + 1],
            "region": rows[n // 6 : 2 * n // 3 + 1],
        }.get(kind, rows)
        self.columns = columns[: n // 2 + 1] if kind in ("region", "sector") else columns
        self.lon, self.lat = np.meshgrid(np.radians(self.columns), np.radians(self.rows))
        ends = (90, -90) if kind in GLOBAL else self.rows[[0, -1]]
        edges = np.r_[ends[0], (self.rows[1:] + self.rows[:-1]) / 2, ends[1]]
        bands = weights if kind == "gaussian" else -np.diff(np.sin(np.radians(edges)))
        self.areas = RADIUS**2 * np.pi / n * bands[:, None] * np.ones_like(self.lon)
        self.areas[:, [0, -1]] /= 2 if kind in ("region", "sector") else 1

    def save(self, **datasets):
        save(lon=self.columns, lat=self.rows, **datasets)

    def scalar(self, function, lon=0.0, lat=0.0):
        """The function takes x, y and z on the unit sphere, and so is smooth at the poles."""
        lon, lat = self.lon + lon, self.lat + lat
        return function(np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat))

    def gradient(self, function):
        """Of R times the function, by a complex step."""
        east = self.scalar(function, lon=1e-30j / np.cos(self.lat))
        return np.array([east.imag, self.scalar(function, lat=1e-30j).imag]) / 1e-30

    def curl(self, function):
        east, north = self.gradient(function)
        return np.array([-north, east])

    def norm(self, values):
        return np.sqrt(np.nansum(self.areas * np.square(values)))

    def error(self, values, truth):
        return self.norm(values - truth) / self.norm(truth)

    def less_mean(self, values):
        return values - np.average(values, weights=self.areas)

    def in_space(self, flow):
        """The components along x, y and z, which are smooth across the poles."""
        u, v = flow
        outward = -v * np.sin(self.lat)
        cosine, sine = np.cos(self.lon), np.sin(self.lon)
        return np.array(
            [outward * cosine - u * sine, outward * sine + u * cosine, v * np.cos(self.lat)]
        )

    def vorticity(self, flow):
        """Round each cell between four points, times R."""
        u, v = flow[0] * np.cos(self.lat), flow[1]
        along, up = np.diff(self.lon, axis=1), np.diff(self.lat, axis=0)
        zonal, meridional = (u[:, 1:] + u[:, :-1]) / 2 * along, (v[1:] + v[:-1]) / 2 * up
        areas = np.diff(np.sin(self.lat), axis=0)[:, 1:] * along[1:]
        return (np.diff(meridional, axis=1) - np.diff(zonal, axis=0)) / areas


def stream(x, y, z):
    return 10 * x + 6 * x * y + 5 * z * z - 8 * z + 4 * np.sin(2 * y + z)


def potential(x, y, z):
    return y + x * x - 0.6 * z + 0.5 * np.cos(2 * x - z)
