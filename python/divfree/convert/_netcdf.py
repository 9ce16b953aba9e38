"""Reads classic netCDF, and writes it as HDF5 that follows the conventions of netCDF-4."""

from pathlib import Path
from typing import Any

import numpy as np
import scipy.io

from divfree._errors import InputError
from divfree.convert._target import Target, reading

# By type code, the number that netCDF leaves in values that were never written, unless the
# attribute _FillValue gives another.
DEFAULT_FILLS = {"h": -32767, "i": -2147483647, "f": 15 * 2.0**119, "d": 15 * 2.0**119}
# netCDF-4 recognises a dimension that has no coordinates by this name of its dimension scale.
PLACEHOLDER = "This is a netCDF dimension but not a netCDF variable.{:10d}"


def decoded(name: str) -> str:
    """Repairs a name. netCDF stores names as UTF-8, but SciPy reads them as Latin-1."""
    return name.encode("latin-1").decode(errors="replace")


def copy_attributes(owner: Any, target: Any) -> None:
    for name, value in owner._attributes.items():
        array = np.array(value, ndmin=0 if isinstance(value, bytes) else 1)
        target.attrs[decoded(name)] = array.astype(array.dtype.newbyteorder("="))


def copy_netcdf(source: Path, target: Target) -> None:
    with reading("classic netCDF"), scipy.io.netcdf_file(source, mmap=False) as file:
        variables, sizes = dict(file.variables), dict(file.dimensions)
        copy_attributes(file, target.file)
    datasets, scales = {}, {}
    for name, variable in variables.items():
        for hiding in variable._attributes.keys() & {"data", "dimensions"}:
            raise InputError(
                f"SciPy mistakes the attribute {hiding} of {name} for its own. Convert the file "
                "with nccopy -k nc4"
            )
        is_coordinate = variable.dimensions == (name,)
        # netCDF-4 gives this prefix to a variable that only shares the name of a dimension.
        prefix = "_nc4_non_coord_" if name in sizes and not is_coordinate else ""
        fill = variable._attributes.get("_FillValue", DEFAULT_FILLS.get(variable.typecode()))
        datasets[name] = target.write(prefix + decoded(name), variable.data, fillvalue=fill)
        copy_attributes(variable, datasets[name])
        sizes.update(zip(variable.dimensions, variable.data.shape, strict=True))
        if is_coordinate:
            scales[name] = datasets[name]
            scales[name].make_scale(decoded(name))
    for name, size in sizes.items():
        if name not in scales:
            scales[name] = target.file.create_dataset(decoded(name), (size or 0,), ">f4")
            scales[name].make_scale(PLACEHOLDER.format(size or 0))
    for name, variable in variables.items():
        for axis, dimension in enumerate(variable.dimensions):
            if scales[dimension] != datasets[name]:
                datasets[name].dims[axis].attach_scale(scales[dimension])
