"""A field as the user gave it, taken apart into components, and put together again."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from divfree import _core
from divfree._arrays import Array
from divfree._errors import InputError
from divfree._xarray.axes import Axes, letter_of
from divfree._xarray.variables import described, holding, values_of


def usual_names(dataset: xr.Dataset, quantity: _core.Quantity) -> list[str]:
    """The variables that the programs would take for a quantity; none if that is not clear."""
    arrays = [array for array in dataset.data_vars.values() if array.dtype.kind in "fiub"]
    places = _core.find_quantity([described(array) for array in arrays], quantity)
    return [str(arrays[place].name) for place in places]


def variables_in(dataset: xr.Dataset, names: str | Sequence[str]) -> list[xr.DataArray]:
    """As in a file, a variable along one dimension may hold that dimension's positions."""
    wanted = [name.strip() for name in names.split(",")] if isinstance(names, str) else names
    for name in wanted:
        if name not in dataset.variables:
            raise InputError(f"the Dataset has no {name!r}. Choose among {[*dataset.data_vars]}")
    lines = [n for n, v in dataset.data_vars.items() if v.ndim == 1 and letter_of(v) in [*"xyzt"]]
    return [dataset.set_coords(lines)[name] for name in wanted]


def labels_of(array: xr.DataArray, dimension: Any) -> list[str]:
    labels = array[dimension].values
    return labels.astype(str).tolist() if labels.dtype.kind in "OSUT" else []


def find_channels(labels: Sequence[str], letters: str) -> list[int]:
    """The channel that points along each axis; none unless the labels name them all."""
    found = [[_core.is_component_label(label, letter) for label in labels] for letter in letters]
    return [row.index(True) for row in found] if all(map(any, found)) else []


class Field:
    """`parts` are the components, and those of a vector are in x, y, z order."""

    def __init__(self, arrays: Sequence[xr.DataArray], axes: Axes, is_vector: bool) -> None:
        self._arrays, self._axes = arrays, axes
        self.parts = list(arrays)
        self.names = ["" if array.name is None else str(array.name) for array in arrays]
        channel = axes.dimensions(arrays[0]).get("c") if len(arrays) == 1 else None
        self._channel = None if channel is None else channel.name
        if channel is None:
            return
        (array,) = arrays
        labels = labels_of(array, channel.name)
        letters = "".join(sorted(axes.space))
        if letters == "p":
            letters = "xyz" if find_channels(labels, "xyz") else "xy"
        straight = _core.straightened(labels, letters, axes.radial) if axes.radial else labels
        pointing = find_channels(straight, letters)
        if is_vector and labels and not pointing:
            raise InputError(
                f"the labels {labels} of {channel.name!r} do not plainly name a component along "
                f"each of {','.join(letters)}. Pass a tuple of the components in that order"
            )
        if not is_vector and pointing != sorted(pointing):
            raise InputError(f"the labels {labels} are not in x, y, z order. Reorder them")
        self._channels = pointing if is_vector and labels else list(range(channel.size))
        self.parts = [array.isel({channel.name: k}, drop=True) for k in self._channels]
        self.names = [labels[k] if labels else "" for k in self._channels]

    def arrays(self, factors: Sequence[float]) -> list[Array]:
        arrays = [self._axes.arranged(part, self._axes.order) for part in self.parts]
        return [a if f == 1 else a * f for a, f in zip(arrays, factors, strict=True)]

    def holding(
        self, results: Sequence[Array], factors: Sequence[float], keeps_others: bool = True
    ) -> list[xr.DataArray]:
        """The user's arrays with new values, back in their own units and order of dimensions."""
        restored = [
            self._axes.restored(result if factor == 1 else result / factor, part)
            for result, factor, part in zip(results, factors, self.parts, strict=True)
        ]
        if self._channel is None:
            return [holding(*pair) for pair in zip(self.parts, restored, strict=True)]
        (array,) = self._arrays
        whole = values_of(array).astype(restored[0].dtype)
        by_channel = np.moveaxis(whole, array.get_axis_num(self._channel), 0)
        by_channel[self._channels] = restored
        result = holding(array, whole)
        return [result if keeps_others else result.isel({self._channel: sorted(self._channels)})]
