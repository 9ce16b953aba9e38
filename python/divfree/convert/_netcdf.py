"""Reads classic netCDF, and writes it as HDF5 that follows the conventions of netCDF-4."""

from pathlib import Path
from typing import Any

import numpy as np
import scipy.io

from divfree._errors import InputError
from divfree.convert._scales import name_axes, stored_name
from divfree.convert._target import Target, reading

# By type code, the number that netCDF leaves in values that were never written, unless the
# attribute _FillValue gives another.
DEFAULT_FILLS = {"h": -32767, "i": -2147483647, "f": 15 * 2.0**119, "d": 15 * 2.0**119}


def decoded(name: str) -> str:
    """Repairs a name. netCDF stores names as UTF-8, but SciPy reads them as Latin-1."""
    return name.encode("latin-1").decode(errors="replace")


def copy_attributes(owner: Any, target: Any) -> None:
    for name, value in owner._attributes.items():
        array = np.array(value, ndmin=0 if isinstance(value, bytes) else 1)
        target.attrs[decoded(name)] = array.astype(array.dtype.newbyteorder("="))


def copy_netcdf(source: Path, target: Target) -> None:
    with reading("classic netCDF"), scipy.io.netcdf_file(source, mmap=False) as file:
        variables, all_axes = dict(file.variables), set(map(decoded, file.dimensions))
        copy_attributes(file, target.file)
    named = []
    for name, variable in variables.items():
        for hiding in variable._attributes.keys() & {"data", "dimensions"}:
            raise InputError(
                f"SciPy mistakes the attribute {hiding} of {name} for its own. Convert the file "
                "with nccopy -k nc4"
            )
        axes = tuple(map(decoded, variable.dimensions))
        fill = variable._attributes.get("_FillValue", DEFAULT_FILLS.get(variable.typecode()))
        path = stored_name(decoded(name), axes, all_axes)
        dataset = target.write(path, variable.data, fillvalue=fill)
        copy_attributes(variable, dataset)
        named.append((dataset, axes))
    name_axes(named)
