"""Forecasts in the conventions of several weather models, and their totals by NumPy."""

import numpy as np
import xarray as xr

GRAVITY, RADIUS = 9.80665, 6.371e6
A = np.array([200.0, 4000, 12000, 16000, 9000, 2000, 0])
B = np.array([0, 0, 0.0625, 0.25, 0.5625, 0.875, 1])
SIGMA = np.array([0, 0.125, 0.25, 0.5, 0.75, 0.875, 1])
PRESSURES = np.array([50.0, 250, 500, 700, 850, 1000]) * 100
LATITUDES, LONGITUDES = np.arange(-75.0, 90, 30), np.arange(8) * 45.0
BANDS = np.diff(np.sin(np.radians(np.arange(-90.0, 91, 30))))
AREAS = np.outer(BANDS, np.full(8, 2 * np.pi / 8)) * RADIUS**2
COLUMN, SURFACE = ("time", "lev", "lat", "lon"), ("time", "lat", "lon")


def middles(interfaces):
    return (interfaces[1:] + interfaces[:-1]) / 2


def hybrid(a, b):
    return lambda ps: np.diff(a)[:, None, None] + np.diff(b)[:, None, None] * ps[..., None, :, :]


def isobaric(ps):
    interfaces = np.array([0, *middles(PRESSURES), np.inf])
    return np.diff(np.minimum(interfaces[:, None, None], ps[..., None, :, :]), axis=-3)


def totals(ps, q, thickness, areas=AREAS):
    """Dry air and water in each frame. The layers are top first, in Pa and kg/kg."""
    ps, q = np.asarray(ps, float), np.asarray(q, float)
    water = (q * thickness(ps)).sum(-3)
    columns = [(column * areas).astype(np.longdouble) for column in (ps - water, water)]
    return [column.sum((-2, -1)).astype(float) / GRAVITY for column in columns]


def forecast(seed=0):
    """Three frames over mountains, which lose dry air and have negative humidities."""
    random = np.random.default_rng(seed)
    ps = random.uniform(6e4, 1.04e5, (6, 8)) - 12 * np.arange(3)[:, None, None]
    profile = np.array([1e-5, 1e-4, 1e-3, 4e-3, 8e-3, 1.2e-2])[:, None, None]
    q = (
        profile
        * random.uniform(-0.1, 1.5, (6, 6, 8))
        * np.array([1, 1.01, 1.02])[:, None, None, None]
    )
    return ps, q


def dataset(ps, q, names=("ps", "q"), level=None, **variables):
    coords = {
        "time": ("time", 6.0 * np.arange(len(ps)), {"units": "hours since 2020-01-01"}),
        "lat": ("lat", LATITUDES, {"units": "degrees_north"}),
        "lon": ("lon", LONGITUDES, {"units": "degrees_east"}),
    } | ({} if level is None else {"lev": ("lev", *level)})
    fields = {
        names[0]: (SURFACE, ps, {"units": "Pa"}),
        names[1]: (COLUMN, q, {"units": "kg kg**-1"}),
    }
    return xr.Dataset(fields | variables, coords)


def cam(ps, q):
    terms = {"units": "hPa", "formula_terms": "a: hyam b: hybm p0: P0 ps: PS", "positive": "down"}
    level = (middles(A + 1e5 * B) / 100, terms)
    middle = {"hyam": ("lev", middles(A) / 1e5), "hybm": ("lev", middles(B))}
    interface = {"hyai": ("ilev", A / 1e5), "hybi": ("ilev", B), "P0": ((), 1e5, {"units": "Pa"})}
    return dataset(ps, q, ("PS", "Q"), level, **middle, **interface)


def cam_turned(ps, q):
    """Somebody has turned the layers round, and not the interfaces."""
    return cam(ps, q).isel(lev=slice(None, None, -1))


def cam_joined(ps, q):
    """Joining files has repeated the coefficients for each time."""
    return xr.concat([cam(ps, q).isel(time=[t]) for t in range(len(ps))], "time", data_vars="all")


def gfdl(ps, q):
    level = (middles(A + 1e5 * B) / 100, {"units": "mb", "positive": "down"})
    pair = {"pk": ("phalf", A, {"units": "pascals"}), "bk": ("phalf", B, {"units": "none"})}
    data = dataset(ps, q, ("ps", "sphum"), level, **pair).rename(lev="pfull")
    return data.transpose("time", "lon", "lat", ...)


def ace(ps, q):
    layers = {f"specific_total_water_{k}": (SURFACE, q[:, k]) for k in range(6)}
    pairs = {f"{n}k_{k}": ((), values[k]) for n, values in (("a", A), ("b", B)) for k in range(7)}
    return dataset(ps, q, ("PRESsfc", "q"), **layers, **pairs).drop_vars("q")


def ifs(ps, q):
    data = dataset(np.log(ps), q, ("lnsp", "q"), (np.arange(1, 7),))
    data.lnsp.attrs["units"] = "~"
    return data.assign(a_half=("half", A), b_half=("half", B))


def cmip(ps, q):
    """It is bottom first, in hPa and g/kg."""
    bounds = lambda line: (("lev", "bnds"), np.stack([line[:0:-1], line[-2::-1]], 1))  # noqa: E731
    attrs = {"formula_terms": "ap: ap b: b ps: surf", "bounds": "lev_bnds", "positive": "down"}
    data = dataset(
        ps / 100,
        q[:, ::-1] * 1e3,
        ("surf", "moisture"),
        (middles(A / 1e5 + B)[::-1], attrs),
        lev_bnds=(*bounds(A / 1e5 + B), {"formula_terms": "ap: ap_i b: b_i ps: surf"}),
        ap_i=(*bounds(A / 100), {"units": "hPa"}),
        b_i=bounds(B),
    )
    data.surf.attrs["units"] = "hPa"
    data.moisture.attrs = {"units": "g/kg", "standard_name": "specific_humidity"}
    return data


def sigma(ps, q):
    attrs = {"formula_terms": "sigma: lev ps: ps ptop: top", "edges": "levb"}
    top = ((), 10.0, {"units": "hPa"})
    return dataset(ps, q, level=(middles(SIGMA), attrs), levb=("levb", SIGMA), top=top)


def pressure_levels(ps, q):
    return dataset(ps, q[:, ::-1], ("sp", "q"), (PRESSURES[::-1] / 100, {"units": "millibars"}))


def weatherbench(ps, q):
    level = ((PRESSURES / 100).astype(int),)
    return dataset(ps, q, ("surface_pressure", "specific_humidity"), level).rename(lev="level")


def named_levels(ps, q):
    layers = {f"q{p / 100:.0f}": (SURFACE, q[:, k]) for k, p in enumerate(PRESSURES)}
    return dataset(ps, q, ("sp", "q"), **layers).drop_vars("q")


def stacked(data, names):
    return np.stack([data[name].values for name in names], 1)


def top_first(data, name):
    return data[name].transpose("time", ..., "lat", "lon").values


# For each writer, its layers' thicknesses, and how to read the pressure and the humidity back.
CONVENTIONS = {
    cam: (hybrid(A, B), lambda d: (d.PS, d.Q)),
    cam_turned: (hybrid(A, B), lambda d: (d.PS, d.Q[:, ::-1])),
    cam_joined: (hybrid(A, B), lambda d: (d.PS, d.Q)),
    gfdl: (hybrid(A, B), lambda d: (top_first(d, "ps"), top_first(d, "sphum"))),
    ace: (
        hybrid(A, B),
        lambda d: (d.PRESsfc, stacked(d, [f"specific_total_water_{k}" for k in range(6)])),
    ),
    ifs: (hybrid(A, B), lambda d: (np.exp(d.lnsp), d.q)),
    cmip: (hybrid(A, B), lambda d: (d.surf * 100, d.moisture[:, ::-1] / 1e3)),
    sigma: (hybrid(1000 * (1 - SIGMA), SIGMA), lambda d: (d.ps, d.q)),
    pressure_levels: (isobaric, lambda d: (d.sp, d.q[:, ::-1])),
    weatherbench: (isobaric, lambda d: (d.surface_pressure, d.specific_humidity)),
    named_levels: (isobaric, lambda d: (d.sp, stacked(d, [f"q{p / 100:.0f}" for p in PRESSURES]))),
}
