"""Names the axes of datasets as netCDF-4 does, with HDF5's dimension scales."""

import posixpath
from collections.abc import Sequence
from typing import Any

# netCDF-4 recognises a dimension that has no coordinates by this name of its dimension scale.
PLACEHOLDER = "This is a netCDF dimension but not a netCDF variable.{:10d}"


def stored_name(name: str, axes: Sequence[str], all_axes: set[str]) -> str:
    """netCDF-4 gives a prefix to a variable that only shares the name of a dimension."""
    return f"_nc4_non_coord_{name}" if name in all_axes and tuple(axes) != (name,) else name


def scale_for(group: Any, axis: str, size: int) -> Any:
    """Finds a dimension in a group or in one above it, or else adds it without coordinates."""
    holder = group
    while True:
        scale = holder.get(axis)
        if getattr(scale, "shape", None) == (size,) and scale.is_scale:
            return scale
        if holder.name == "/":
            break
        holder = holder.parent
    scale = group.create_dataset(axis, (size,), ">f4")
    scale.make_scale(PLACEHOLDER.format(size))
    return scale


def name_axes(datasets: Sequence[tuple[Any, Sequence[str]]]) -> None:
    """Takes datasets with the names of their axes. One named like its only axis is a coordinate."""
    others = []
    for dataset, axes in datasets:
        if tuple(axes) == (posixpath.basename(dataset.name),):
            dataset.make_scale(axes[0])
        else:
            others.append((dataset, axes))
    for dataset, axes in others:
        for place, axis in enumerate(axes):
            dataset.dims[place].attach_scale(scale_for(dataset.parent, axis, dataset.shape[place]))
