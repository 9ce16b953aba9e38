"""Axisymmetric fields in Python, as plain arrays and as xarray objects."""

import divfree
import numpy as np
import pytest
import xarray as xr
from support import assert_close, mesh, noise
from test_axisymmetric import R, Z, pipe, stream_function

GRID = dict(axes="x,z", coords=(R, Z), geometry="axisymmetric", radial="x")
DATA = pipe()
FLOW = DATA["ur"], DATA["uz"]


def labelled(dimensions=("r", "z"), names=("ur", "uz")):
    coords = {name: (name, line, {"units": "m"}) for name, line in zip(dimensions, (R, Z))}
    variables = {name: (dimensions, part, {"units": "m s-1"}) for name, part in zip(names, FLOW)}
    return xr.Dataset(variables, coords)


def test_swirl_passes_through():
    swirl = noise(41, 121)
    ur, same, uz = divfree.project((FLOW[0], swirl, FLOW[1]), **GRID)
    assert_close(same, swirl, 0)
    assert_close([ur, uz], divfree.project(FLOW, **GRID))


def test_a_planar_reading_is_warned_of():
    with pytest.warns(UserWarning, match='geometry="axisymmetric", radial="x"'):
        divfree.project(FLOW, axes="x,z", coords=(R, Z))


@pytest.mark.parametrize(
    ("dimensions", "names"), [("rz", ("ur", "uz")), ("rx", ("v_r", "v_x")), ("xz", ("Br", "Bz"))]
)
def test_names_are_recognised(dimensions, names):
    result = divfree.project(labelled(tuple(dimensions), names).transpose())
    assert_close([result[name].T for name in names], divfree.project(FLOW, **GRID), 1e-9)


def test_labelled_channels():
    channels = labelled().to_dataarray("component").isel(component=[1, 0])
    result = divfree.project(channels)
    assert_close(result.sel(component=["ur", "uz"]), divfree.project(FLOW, **GRID), 1e-9)


def test_the_stream_function_has_the_unit_of_a_flow_rate():
    psi = divfree.decompose(labelled(), bc="x+=wall").streamfunction
    assert np.ptp(psi.values - stream_function(*mesh(R, Z))) < 4e-3
    assert psi.units == "m3.s-1"
    assert divfree.curl(psi).units == "m.s-1"


@pytest.mark.parametrize(
    ("dimensions", "names", "cause"),
    [
        (("r", "theta"), ("u", "v"), "Curved"),
        (("x", "y"), ("ur", "utheta"), "polar"),
        (("r", "z"), ("uz", "ur"), "x, y, z order"),
    ],
)
def test_other_readings_are_refused(dimensions, names, cause):
    with pytest.raises(divfree.InputError, match=cause):
        divfree.project(labelled(dimensions, names), field=",".join(names))


@pytest.mark.parametrize("location", ["nodes", "centres", "faces", "box"])
@pytest.mark.parametrize("bc", ["open", "wall", "x+=wall,z=periodic"])
@pytest.mark.parametrize("inner_radius", [0, 0.3])
def test_the_parts_of_noise_are_orthogonal_and_have_their_potentials(location, bc, inner_radius):
    grid = GRID | dict(coords=(inner_radius + np.linspace(0, 1, 10) ** 1.2, Z[:13]), bc=bc)
    grid |= dict(location="centres", scheme="box") if location == "box" else dict(location=location)
    shapes = {"nodes": [(10, 13)] * 2, "faces": [(10, 12), (9, 13)]}.get(location, [(9, 12)] * 2)
    u = tuple(noise(*shape, seed=k) for k, shape in enumerate(shapes))
    parts = divfree.decompose(u, **grid)
    for part in (parts.solenoidal, parts.harmonic):
        for own, same in zip(part, divfree.project(tuple(part), norm="volume", **grid)):
            assert_close(own, same, 1e-8)
    # A part that is orthogonal to every curl has no solenoidal part of its own.
    for part in (parts.irrotational, parts.harmonic):
        assert np.abs(divfree.decompose(tuple(part), **grid).potential).max() < 1e-8
    assert np.abs(parts.solenoidal[1]).max() > 0.1
    if location in ("faces", "box") and "periodic" not in bc:
        assert parts.streamfunction_misfit < 1e-8
