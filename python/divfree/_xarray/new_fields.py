"""Labels for results that are not in the form of a call's field, such as potentials."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import xarray as xr

from divfree import _core
from divfree._arrays import Array
from divfree._xarray.call import Call


def new_array(call: Call, values: Array, name: str, unit: _core.Unit, moves: bool) -> xr.DataArray:
    """A new scalar. If the scheme `moves` values off the nodes or cells, its dimensions of
    space are new ones, without coordinates."""
    dimensions = call.axes.dimensions(call.parts[0]) | {
        letter: call.grid.cells[letter] for letter in call.axes.space
    }
    names: list[Hashable] = []
    values = call.axes.with_samples_apart(values)
    for letter, size in zip(call.axes.apart(call.axes.order), values.shape, strict=True):
        own = dimensions[letter]
        is_kept = letter not in call.axes.space or (not moves and size == own.size)
        names.append(own.name if is_kept else f"{own.name}_of_{name}")
    coords = {
        key: coordinate.variable
        for part in call.parts
        for key, coordinate in part.coords.items()
        if {*coordinate.dims} <= {*names}
    }
    attrs = {"units": unit.text} if unit.text else {}
    array = xr.DataArray(values, coords, names, name, attrs)
    # Making one axis of several samples has brought those together.
    is_regrouped = len(call.axes.samples) > 1
    stored = [own for own in call.parts[0].dims if own in names]
    return array.transpose(*stored, ...) if is_regrouped else array


def new_vector(
    call: Call, result: Any, name: str, unit: _core.Unit, moves: bool
) -> xr.DataArray | tuple[xr.DataArray, ...]:
    """It has the dimension `component`, unless its components lie on different points."""
    is_apart = isinstance(result, tuple)
    components = result if is_apart else np.moveaxis(result, -1, 0)
    is_whole = len(components) == 3 or call.axes.space == "p"
    letters = [*"xyz"[: len(components)]] if is_whole else sorted(call.axes.space)
    parts = tuple(
        new_array(call, values, f"{name}_{letter}" if is_apart else name, unit, moves)
        for values, letter in zip(components, letters, strict=True)
    )
    if any(part.dims != parts[0].dims for part in parts):
        return parts
    labels = xr.DataArray(letters, dims="component")
    return xr.concat(parts, labels).rename(name).transpose(..., "component")
