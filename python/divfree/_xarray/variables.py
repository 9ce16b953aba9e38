"""One DataArray's attributes and values, as the core and the programs would see them in a file."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import xarray as xr

from divfree import _core
from divfree._arrays import Array, real
from divfree._errors import InputError

PACKING = ("scale_factor", "add_offset", "_Unsigned")
MARKS = ("_FillValue", "missing_value")
CLOCK = ("units", "calendar")
VALID_RANGE = ("valid_range", "valid_min", "valid_max")
PLANET = ("earth_radius", "semi_major_axis", "semi_minor_axis", "inverse_flattening")


def attributes(array: xr.DataArray) -> dict[Hashable, Any]:
    """Decoding moves some attributes, such as `bounds` or `scale_factor`, to the encoding."""
    return {**array.encoding, **array.attrs}


def described(array: xr.DataArray) -> _core.Variable:
    texts, numbers = {}, {}
    for key, value in attributes(array).items():
        if isinstance(value, str | bytes):
            texts[str(key)] = value if isinstance(value, str) else value.decode(errors="replace")
        elif (
            key in (*PACKING, *MARKS, *VALID_RANGE, *PLANET)
            and np.asarray(value).dtype.kind in "fiu"
        ):
            numbers[str(key)] = np.ravel(value).astype(float).tolist()
    name = "the field" if array.name is None else str(array.name)
    return _core.Variable.of(name, array.shape, texts, numbers)


def line_of(coordinate: xr.DataArray) -> list[float]:
    """A coordinate's numbers. Labels of text have none."""
    is_numeric = coordinate.dtype.kind in "fiu"
    line: list[float] = coordinate.values.astype(float).ravel().tolist() if is_numeric else []
    return line


def unit_of(array: xr.DataArray) -> _core.Unit:
    return _core.Unit(str(array.attrs.get("units", "")))


def as_numbers(coordinate: xr.DataArray) -> xr.DataArray:
    """Dates and durations as the numbers that their file had, or else as seconds from the first."""
    kind = coordinate.dtype.kind
    is_dated = kind == "M" or (kind == "O" and hasattr(coordinate.values.flat[0], "calendar"))
    if not is_dated and kind != "m":
        return coordinate
    coder = xr.coders.CFDatetimeCoder() if is_dated else xr.coders.CFTimedeltaCoder()
    variable = xr.Variable(coordinate.dims, coordinate.values)
    encoding = {key: value for key, value in attributes(coordinate).items() if key in CLOCK}
    if "units" not in encoding:
        _, *since = coder.encode(variable).attrs["units"].split()
        encoding["units"] = " ".join(["seconds", *since])
    variable.encoding = encoding | {"dtype": np.dtype(np.float64)}
    encoded = coder.encode(variable)
    attrs = coordinate.attrs | encoded.attrs
    return xr.DataArray(encoded.values, dims=coordinate.dims, name=coordinate.name, attrs=attrs)


def values_of(array: xr.DataArray) -> Array:
    """The values, with NaN wherever netCDF4 would hide them. xarray itself ignores valid ranges
    and default fill values."""
    if array.attrs.keys() & {*PACKING}:
        raise InputError(f"{array.name!r} is still packed. Decode it with xarray.decode_cf")
    values = real(array.values, str(array.name))
    encoding = array.encoding
    stored_type = np.dtype(encoding.get("dtype", array.dtype))
    is_integer, bits = stored_type.kind != "f", min(8 * stored_type.itemsize, 64)
    marks, lowest, highest = _core.missing_values(
        described(array),
        _core.NumberType["integer" if is_integer else f"float{bits}"],
        bits,
        stored_type.kind != "u",
        "source" in encoding,
    )
    if not marks and (lowest, highest) == (-np.inf, np.inf):
        return values
    stored = values
    if encoding.keys() & {*PACKING}:
        stored = (values - encoding.get("add_offset", 0)) / encoding.get("scale_factor", 1)
        stored = np.rint(stored) if is_integer else stored
    is_missing = (stored < lowest) | (stored > highest)
    # The decoder has dealt with the marks that it knows. A computed value may equal one by chance.
    decoded = [mark for key in MARKS for mark in np.ravel(encoding.get(key, []))]
    is_missing |= np.isin(stored, [mark for mark in marks if mark not in decoded])
    return np.where(is_missing, np.nan, values) if is_missing.any() else values


def holding(model: xr.DataArray, values: Array) -> xr.DataArray:
    """A copy with other values. It drops whatever would round or hide those when they are saved."""
    result = model.copy(deep=False, data=values)
    result.attrs = {k: v for k, v in model.attrs.items() if k not in (*VALID_RANGE, *MARKS)}
    lossy = (*PACKING, *MARKS, "dtype", "least_significant_digit", "significant_digits")
    result.encoding = {k: v for k, v in model.encoding.items() if k not in lossy}
    return result
