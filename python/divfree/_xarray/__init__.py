"""The package's functions for xarray objects. Each gets the plain function and its arguments."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np
import xarray as xr

from divfree import _core
from divfree._errors import InputError
from divfree._polar import Orbit
from divfree._potentials import Parts
from divfree._xarray.air import check_air as check_air
from divfree._xarray.air import enforce_air as enforce_air
from divfree._xarray.air import require_no_air_tracer
from divfree._xarray.axes import Dimension
from divfree._xarray.call import Call
from divfree._xarray.fields import find_channels, labels_of, usual_names
from divfree._xarray.new_fields import new_array, new_vector
from divfree._xarray.variables import as_numbers, holding, unit_of, values_of

Plain: TypeAlias = Callable[..., Any]
Keywords: TypeAlias = dict[str, Any]


def run(plain: Plain, keywords: Keywords, relabel: Callable[[Any], Any]) -> Any:
    """Calls the plain function, and labels its result. A report stays as it is."""
    outcome = plain(**keywords)
    if not keywords.get("return_report"):
        return relabel(outcome)
    return relabel(outcome[0]), outcome[1]


def project(plain: Plain, keywords: Keywords) -> Any:
    call = Call(keywords, "u", _core.Quantity.flow)
    rate = call.unit / call.units.length
    if "density" in keywords:
        rate = rate * call.unit_of("density")
    call.convert_scalar("source", call.axes.order, rate)
    call.convert_scalar("density", call.axes.order)
    call.convert_scalar("weight")
    if "density" in keywords:
        call.convert_time()
    for name in ("boundary_values", "reference"):
        call.convert_like(name, "u")
    return run(plain, keywords, call.like_field)


def moves_values(keywords: Keywords) -> bool:
    """Whether a potential and its field lie on different points."""
    return keywords.get("scheme") in ("staggered", "box") or keywords.get("location") == "faces"


def curl(plain: Plain, keywords: Keywords) -> Any:
    quantity = _core.Quantity.stream_function
    if keywords.get("gradient") or keywords.get("vorticity"):
        quantity = _core.Quantity["potential" if keywords.get("gradient") else "vorticity"]
    call = Call(keywords, "potential", quantity)
    length = call.units.length
    unit = call.unit * length if keywords.get("vorticity") else call.unit / length
    if call.axes.radial and quantity == _core.Quantity.stream_function:
        unit = unit / length
    moves = moves_values(keywords)
    return run(plain, keywords, lambda u: new_vector(call, u, "velocity", unit, moves))


def decompose(plain: Plain, keywords: Keywords) -> Any:
    call = Call(keywords, "u", _core.Quantity.flow)
    moves, unit = moves_values(keywords), call.unit * call.units.length
    if unit.text[:1].isdigit():
        # As "0.0001 m2.s-1", the unit would no longer say that its lengths are centimetres.
        unit = _core.Unit(f"({call.unit.text}) ({call.units.length.text})")

    # Stokes's stream function has one more length than a planar one.
    stream_unit = unit * call.units.length if call.axes.radial else unit

    def flow(part: Any, name: str) -> Any:
        if part[0].shape == keywords["u"][0].shape:
            return call.like_field(part, keeps_others=False)
        return new_vector(call, part, name, call.unit, True)

    def relabel(parts: Parts) -> Parts:
        new = new_vector if isinstance(parts.potential, tuple) else new_array
        labelled = Parts(
            flow(parts.solenoidal, "solenoidal"),
            flow(parts.irrotational, "irrotational"),
            flow(parts.harmonic, "harmonic"),
            new(call, parts.potential, "potential", stream_unit, moves),
            # On a staggered grid, φ is on the cells.
            new_array(call, parts.phi, "phi", unit, keywords.get("scheme") == "box"),
        )
        if parts.streamfunction is not None:
            labelled.streamfunction = new_array(
                call, parts.streamfunction, "streamfunction", stream_unit, moves
            )
            labelled.streamfunction_misfit = parts.streamfunction_misfit
        return labelled

    return run(plain, keywords, relabel)


def mass_call(keywords: Keywords, flow: str) -> Call:
    if not flow and not keywords.keys() & {"axes", "coords", "spacing", "points"}:
        require_no_air_tracer(keywords["density"], keywords.get("field"))
    call = Call(keywords, "density", _core.Quantity.density, flow)
    if flow and call.units.rate_fault:
        raise InputError(call.units.rate_fault)
    call.convert_time()
    call.convert_totals("mass")
    return call


def flow_keyword(keywords: Keywords) -> str:
    _core.choose_flow("velocity" in keywords, "momentum" in keywords)
    return next((name for name in ("velocity", "momentum") if name in keywords), "")


def check_mass(plain: Plain, keywords: Keywords) -> Any:
    flow, given = flow_keyword(keywords), keywords.get("density")
    is_unnamed = isinstance(given, xr.Dataset) and not flow and "field" not in keywords
    if is_unnamed and not usual_names(keywords["density"], _core.Quantity.density):
        flow = "velocity"
        keywords[flow] = keywords.pop("density")
    if "density" in keywords:
        call = mass_call(keywords, flow)
        call.convert_like("reference", "density")
    else:
        call = Call(keywords, flow, _core.Quantity.flow)
        call.convert_time()
        call.convert_like("reference", flow)
    if flow:
        call.convert_like("reference_flow", flow)
    return plain(**keywords)


def enforce_mass(plain: Plain, keywords: Keywords) -> Any:
    return run(plain, keywords, mass_call(keywords, flow_keyword(keywords)).like_field)


def enforce_values(plain: Plain, keywords: Keywords) -> Any:
    call = Call(keywords, "u", _core.Quantity.any)
    call.convert_time()
    return run(plain, keywords, call.like_field)


def check_pde(plain: Plain, keywords: Keywords) -> Any:
    call = Call(keywords, "u", _core.Quantity.any)
    if call.units.rate_fault:
        raise InputError(call.units.rate_fault)
    call.convert_time()
    call.convert_like("reference", "u")
    given, forcings = keywords.get("forcing", {}), {}
    for name, values in (given if isinstance(given, Mapping) else {"f": given}).items():
        keywords["forcing"] = values
        call.convert_scalar("forcing", call.axes.order)
        forcings[name] = keywords["forcing"]
    keywords["forcing"] = forcings
    names = call.fields["u"].names
    if all(name.isidentifier() for name in names) and len({*names}) == len(names):
        keywords.setdefault("components", names)
    return plain(**keywords)


def reparam_polar(plain: Plain, keywords: Keywords) -> Any:
    """Every dimension but those of time and components counts samples."""
    name = "position" if "position" in keywords else "radius"
    given = keywords[name]
    if not isinstance(given, xr.DataArray):
        raise InputError(f"`{name}` must be one DataArray. Select it")
    found = {d.letter: d for d in (Dimension.of(given, dimension) for dimension in given.dims)}
    if "t" not in found or (name == "position" and "c" not in found):
        raise InputError(
            f"the dimensions {given.dims} do not plainly have the times"
            + " and the components" * (name == "position")
            + ". Call them time and component"
        )
    array = given.transpose(..., *(found[letter].name for letter in "tc" if letter in found))
    if name == "position" and (labels := labels_of(array, array.dims[-1])):
        order = find_channels(labels, "xyz"[: len(labels)])
        array = array.isel({array.dims[-1]: order or slice(None)})
    keywords[name] = values_of(array)
    time = keywords.get("time", None if "dt" in keywords else found["t"].coordinate)
    speed = ""
    if isinstance(time, xr.DataArray):
        time = as_numbers(time)
        keywords["time"] = time.values
        clock = _core.Unit(str(time.attrs.get("units", "")).split(" since ")[0])
        speed = (unit_of(given) / clock).text
    if name == "radius":
        array = array.expand_dims(component=["x", "y"], axis=-1).rename("position")
    samples = array.isel(dict.fromkeys(array.dims[-2:], 0), drop=True)
    for key in ("angular_momentum", "phi0"):
        if isinstance(keywords.get(key), xr.DataArray):
            aligned, _ = xr.align(keywords[key], samples, join="exact")
            keywords[key] = aligned.broadcast_like(samples).transpose(*samples.dims).values

    def relabel(orbit: Orbit) -> Orbit:
        attrs = {"units": speed} if speed else {}
        members: list[Any] = [
            holding(array, orbit.position),
            xr.DataArray(orbit.velocity, array.coords, array.dims, "velocity", attrs),
            *(xr.DataArray(np.asarray(each), samples.coords, samples.dims) for each in orbit[2:]),
        ]
        return Orbit(*members)

    return run(plain, keywords, relabel)
