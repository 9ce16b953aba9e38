"""Reads a local Zarr store block by block, and writes it with the conventions of netCDF-4.

Nothing is decoded, so packed values stay packed and times stay numbers with their units.
"""

import itertools
import json
import math
import posixpath
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from divfree._errors import InputError
from divfree.convert._scales import name_axes, stored_name
from divfree.convert._target import Target, needing, reading, zip_names

METADATA = ("zarr.json", ".zgroup", ".zarray")
BLOCK_BYTES = 32 << 20
# These attributes are compared with the stored values, so they need the same type, which JSON lost.
LIKE_THE_VALUES = ("_FillValue", "missing_value", "valid_min", "valid_max", "valid_range")


def is_zarr(source: Path) -> bool:
    return any((source / name).is_file() or name in zip_names(source) for name in METADATA)


def blocks(array: Any) -> Iterator[tuple[slice, ...]]:
    """Cuts an array into blocks of whole chunks, so that each chunk is decompressed only once."""
    block = list(array.chunks)
    for axis in reversed(range(array.ndim)):
        fitting = max(1, BLOCK_BYTES // (math.prod(block) * array.dtype.itemsize))
        block[axis] = max(1, min(block[axis] * fitting, array.shape[axis]))
    cuts = [
        [slice(start, min(start + step, size)) for start in range(0, size, step)]
        for size, step in zip(array.shape, block, strict=True)
    ]
    return itertools.product(*cuts)


def copy_attributes(attributes: Mapping[str, Any], target: Any) -> None:
    """Copies text, numbers and lists of either. Anything more nested is kept as JSON."""
    for name, value in attributes.items():
        entries = value if isinstance(value, list) else [value]
        if all(isinstance(entry, str | bytes) for entry in entries):
            target.attrs[name] = value
        elif all(np.isscalar(e) and np.array(e).dtype.kind in "biufc" for e in entries):
            numbers = np.array(entries)
            if numbers.dtype == bool:
                numbers = numbers.astype(np.uint8)
            if name in LIKE_THE_VALUES and hasattr(target, "dtype"):
                rounds_alike = target.dtype.kind == "f"
                fits = numbers.dtype.kind in "iu" and all(numbers.astype(target.dtype) == numbers)
                numbers = numbers.astype(target.dtype) if rounds_alike or fits else numbers
            target.attrs[name] = numbers
        else:
            target.attrs[name] = json.dumps(value)


def copy_array(name: str, array: Any, attributes: Mapping[str, Any], target: Target) -> Any:
    fill = attributes.get("_FillValue") if array.dtype.kind in "iuf" else None
    dataset = target.create(name, array.shape, array.dtype, fillvalue=fill)
    if dataset is None:
        return None
    for block in blocks(array):
        with reading(f"the Zarr array {name!r}"):
            values = np.asarray(array[block])
        dataset[block] = values.astype(dataset.dtype, copy=False)
    copy_attributes(attributes, dataset)
    if (absent := array.nchunks - array.nchunks_initialized) > 0 and array.ndim > 1:
        target.notes.append(
            f"{name} lacks {absent} of its {array.nchunks} chunks, which read as "
            f"{array.fill_value}. If the store was cut short, copy it again"
        )
    return dataset


def has_named_axes(array: Any) -> bool:
    names = getattr(array.metadata, "dimension_names", None)
    return "_ARRAY_DIMENSIONS" in array.attrs or bool(names and all(names))


def copy_group(group: Any, target: Target) -> None:
    """xarray reads the axes and fill values of the arrays that follow its conventions."""
    from xarray.backends import ZarrStore

    with reading("Zarr"):
        arrays, children = dict(sorted(group.arrays())), dict(sorted(group.groups()))
        store = ZarrStore.open_group(group.store, "r", group=group.path, consolidated=False)
        variables = {
            name: store.open_store_variable(name)
            for name, array in arrays.items()
            if has_named_axes(array) or (array.ndim == 0 and array.metadata.zarr_format == 3)
        }
    copy_attributes(store.get_attrs(), target.file.require_group(group.name))
    all_axes = {axis for variable in variables.values() for axis in variable.dims}
    named = []
    for name, array in arrays.items():
        axes, attributes = (), array.attrs
        if name in variables:
            axes, attributes = variables[name].dims, variables[name].attrs
        path = posixpath.join(group.path, stored_name(name, axes, all_axes))
        if (dataset := copy_array(path, array, attributes, target)) is not None:
            named.append((dataset, axes))
    name_axes(named)
    for child in children.values():
        copy_group(child, target)


def copy_zarr(source: Path, target: Target) -> None:
    with needing("zarr", "Zarr"):
        import xarray.backends  # noqa: F401
        import zarr
        from zarr.storage import LocalStore, ZipStore
    is_zipped = zipfile.is_zipfile(source)
    with ZipStore(source, mode="r") if is_zipped else LocalStore(source, read_only=True) as store:
        with reading("Zarr"):
            root = zarr.open(store, mode="r")
            if isinstance(root, zarr.Group):
                # The consolidated copy of the metadata may be older than the arrays.
                root = zarr.open_group(store, mode="r", use_consolidated=False)
        if isinstance(root, zarr.Group):
            copy_group(root, target)
        elif has_named_axes(root):
            raise InputError("there is one variable without its coordinates. Name the whole store")
        else:
            copy_array("data", root, root.attrs, target)
