"""The mass of dry air, of water and of tracers in an atmosphere."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias, Unpack

import numpy as np
from numpy.typing import ArrayLike

from divfree import _core
from divfree._air_columns import Columns, mass_text, storage_of
from divfree._air_reports import AirCheck
from divfree._arrays import Array, FieldLike, arrays_of, packed, real
from divfree._errors import InputError
from divfree._labelled import takes_xarray
from divfree._options import FunctionOptions

Levels: TypeAlias = ArrayLike | tuple[ArrayLike, ArrayLike]


class Air(NamedTuple):
    """A repaired atmosphere. Whatever was not given is None."""

    surface_pressure: Array
    humidity: Array | tuple[Array, ...] | None
    density: Array | None


def variable_set(arrays: Mapping[str, Array]) -> _core.VariableSet:
    """Arrays have no attributes, and a pressure among them is in Pa."""

    def find(name: str) -> _core.Variable | None:
        if name not in arrays:
            return None
        return _core.Variable.of(
            name, arrays[name].shape, {"units": "Pa"} if name == "a" else {}, {}
        )

    return _core.VariableSet.of([*arrays], find, lambda name: arrays[name].ravel().tolist())


def columns_of(
    surface_pressure: ArrayLike,
    humidity: FieldLike | None,
    density: ArrayLike | None,
    levels: Levels,
    axes: str,
    mass: ArrayLike | None,
    geometry: FunctionOptions,
) -> tuple[Columns, int]:
    """The arrays as the core takes them, and the place of their axis of levels."""
    letters = "".join(filter(str.isalpha, axes))
    if letters.count("c") != 1:
        raise InputError(f"axes={axes!r} has no axis of levels. Call that c")
    pressure = real(surface_pressure, "surface_pressure")
    kinds = [] if humidity is None else arrays_of(humidity, "humidity")
    waters = {f"humidity[{k}]" if len(kinds) > 1 else "humidity": q for k, q in enumerate(kinds)}
    fields = waters | ({} if density is None else {"density": real(density, "density")})
    if not fields:
        raise InputError("there is nothing to total. Give `humidity`, or a tracer in `density`")
    for name, array in fields.items():
        if array.ndim != len(letters):
            raise InputError(f"`{name}` has the shape {array.shape}. Give it the axes {axes!r}")
    parts = arrays_of(levels, "levels")
    if len(parts) > 2:
        raise InputError("`levels` is a tuple, but no pair of a and b. Give one array or list")
    coefficients = dict(zip("ab" if len(parts) == 2 else ["levels"], parts, strict=True))
    variables = variable_set({"surface_pressure": pressure} | fields | coefficients)
    tracer = "" if density is None else "density"
    names = _core.find_air(variables, bool(waters), "surface_pressure", ",".join(waters), tracer)
    place = letters.index("c")
    constituents = [list(np.moveaxis(array, place, 0)) for array in fields.values()]
    air = _core.Air(
        variables,
        names,
        len(constituents[0]),
        "",
        ",".join(coefficients),
        mass_text(mass),
        [storage_of(array.dtype) for array in (pressure, *fields.values())],
    )
    return Columns(air, pressure, constituents, letters.replace("c", ""), mass, geometry), place


@takes_xarray("surface_pressure")
def check_air(
    surface_pressure: ArrayLike,
    *,
    axes: str,
    levels: Levels,
    humidity: FieldLike | None = None,
    density: ArrayLike | None = None,
    mass: ArrayLike | None = None,
    tol: float | None = None,
    **geometry: Unpack[FunctionOptions],
) -> AirCheck:
    """Compares the dry air in each frame with that in its sample's first, or with `mass`.

    `axes` are those of the `humidity`, with c for the levels, which the surface pressure lacks. A
    tuple gives several kinds of water. `density` is a tracer, whose total is judged if there is no
    humidity. `levels` is the pair (a, b) of the interfaces' coefficients, or else the levels'
    pressures or sigmas. The units are Pa and kg/kg.

    A Dataset alone is enough if it is well labelled. The other keywords then name its variables,
    `field` names the surface pressure, and `dry_air=True` keeps the humidity beside a `density`.
    """
    columns, _ = columns_of(surface_pressure, humidity, density, levels, axes, mass, geometry)
    return columns.check(tol)


@takes_xarray("surface_pressure")
def enforce_air(
    surface_pressure: ArrayLike,
    *,
    axes: str,
    levels: Levels,
    humidity: FieldLike | None = None,
    density: ArrayLike | None = None,
    mass: ArrayLike | None = None,
    return_report: bool = False,
    **geometry: Unpack[FunctionOptions],
) -> Any:
    """Restores dry air by adding a constant to the surface pressure, and removes negative values.

    Water keeps each frame's total. The arguments are those of `check_air`. The result is an `Air`,
    or a Dataset for a Dataset, and with `return_report` a pair of that and an `AirRepair`.
    """
    columns, place = columns_of(surface_pressure, humidity, density, levels, axes, mass, geometry)
    pressure, constituents, report = columns.repair()
    fields = [np.stack(layers, place) for layers in constituents]
    tracer = None if density is None else fields.pop()
    air = Air(pressure, packed(fields) if fields else None, tracer)
    return (air, report) if return_report else air
