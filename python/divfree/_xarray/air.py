"""An atmosphere in a Dataset."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
import xarray as xr

from divfree import _core
from divfree._air_columns import Columns, mass_text, storage_of
from divfree._air_reports import AirCheck
from divfree._arrays import Array
from divfree._errors import InputError
from divfree._xarray.call import Call
from divfree._xarray.variables import described, holding, values_of


def variable_set(dataset: xr.Dataset) -> _core.VariableSet:
    numeric = {str(n): n for n, v in dataset.variables.items() if v.dtype.kind in "fiu"}
    return _core.VariableSet.of(
        [*numeric],
        lambda name: described(dataset[numeric[name]]) if name in numeric else None,
        lambda name: values_of(dataset[numeric[name]]).ravel().tolist(),
    )


def stored_as(array: xr.DataArray) -> _core.Storage:
    """Values that were packed are as coarse as their file had them."""
    encoding = array.encoding
    if np.dtype(encoding.get("dtype", array.dtype)).kind in "iu":
        return _core.Storage(_core.NumberType.integer, float(encoding.get("scale_factor", 1)), 0)
    return storage_of(array.dtype)


def names_in(keywords: dict[str, Any], keyword: str) -> str:
    """Takes out a keyword that names variables, as a list with commas."""
    names = keywords.pop(keyword, "")
    names = [names] if isinstance(names, str) else names
    if not (isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)):
        raise InputError(f"beside a Dataset, `{keyword}` names its variables. Put the values there")
    return ",".join(names)


def require_no_air_tracer(given: Any, field: Any) -> None:
    """A share of the air on levels is no density, and its levels are no separate samples."""
    is_dataset = isinstance(given, xr.Dataset)
    array = given.get(field) if is_dataset and isinstance(field, str) else given
    if not isinstance(array, xr.DataArray) or array.name is None or array.name in array.coords:
        return
    scales = [described(array[name]) for name, size in array.sizes.items() if size > 1]
    variables = variable_set(given if is_dataset else array.to_dataset())
    if _core.is_air_tracer(variables, str(array.name), "", scales):
        raise InputError(
            f"{array.name!r} is a share of the air on levels, so its layers count by their mass. "
            f"Give the Dataset to check_air or enforce_air, with density={array.name!r}, or pass "
            "`axes` to take each level by itself"
        )


class LabelledAir:
    """It uses up the `keywords`, but for those of the geometry."""

    def __init__(self, keywords: dict[str, Any]) -> None:
        self._dataset = dataset = keywords["surface_pressure"]
        if not isinstance(dataset, xr.Dataset):
            raise InputError("the layers and their coefficients are needed too. Give the Dataset")
        field, humidity, density, levels = (
            names_in(keywords, keyword) for keyword in ("field", "humidity", "density", "levels")
        )
        is_dry_air = keywords.pop("dry_air", bool(humidity) or not density)
        variables = variable_set(dataset)
        self.names = _core.find_air(variables, is_dry_air, field, humidity, density)
        self._pressure = dataset[self.names.surface_pressure]
        keywords["field"] = self.names.surface_pressure
        self._call = call = Call(keywords, "surface_pressure", _core.Quantity.density)
        call.convert_totals("mass")

        self._arrays = [[dataset[n] for n in own.variables] for own in self.names.constituents]
        dimensions = {self._level_of(arrays) for arrays in self._arrays} - {None}
        if len(dimensions) > 1:
            raise InputError(f"the levels {dimensions} differ. Put all fields on the same")
        layers = [self._layers_of(arrays) for arrays in self._arrays]
        mass = keywords.pop("mass", None)
        air = _core.Air(
            variables,
            self.names,
            len(layers[0]),
            str(next(iter(dimensions), "")),
            levels,
            mass_text(mass),
            [stored_as(self._pressure), *(stored_as(arrays[0]) for arrays in self._arrays)],
        )
        values = [[call.axes.arranged(layer, call.axes.order) for layer in own] for own in layers]
        pressure, axes = keywords.pop("surface_pressure"), keywords.pop("axes")
        self.columns = Columns(air, pressure, values, axes, mass, keywords)

    def _level_of(self, arrays: Sequence[xr.DataArray]) -> Hashable | None:
        """The dimension of levels, unless each layer is a variable."""
        if len(arrays) > 1:
            return None
        (array,) = arrays
        extra = [d for d, size in array.sizes.items() if size > 1 and d not in self._pressure.dims]
        if len(extra) != 1:
            raise InputError(
                f"{array.name!r} has the dimensions {array.dims}. Give it those of the surface "
                f"pressure, {self._pressure.dims}, and one of levels"
            )
        return extra[0]

    def _layers_of(self, arrays: Sequence[xr.DataArray]) -> list[xr.DataArray]:
        level = self._level_of(arrays)
        if level is None:
            return list(arrays)
        return [arrays[0].isel({level: k}, drop=True) for k in range(arrays[0].sizes[level])]

    def holding(self, pressure: Array, constituents: Sequence[Sequence[Array]]) -> xr.Dataset:
        """The Dataset with repaired values."""
        restored = self._call.axes.restored
        new = [holding(self._pressure, restored(pressure, self._pressure))]
        for arrays, results in zip(self._arrays, constituents, strict=True):
            layers = list(map(restored, results, self._layers_of(arrays)))
            if (level := self._level_of(arrays)) is not None:
                layers = [np.stack(layers, arrays[0].get_axis_num(level))]
            new += map(holding, arrays, layers)
        result: xr.Dataset = self._dataset.assign({array.name: array.variable for array in new})
        return result


def check_air(_plain: Callable[..., Any], keywords: dict[str, Any]) -> AirCheck:
    tol = keywords.pop("tol", None)
    air = LabelledAir(keywords)
    return air.columns.check(tol, air.names.advice)


def enforce_air(_plain: Callable[..., Any], keywords: dict[str, Any]) -> Any:
    wants_report = keywords.pop("return_report", False)
    air = LabelledAir(keywords)
    pressure, constituents, report = air.columns.repair(air.names.advice)
    result = air.holding(pressure, constituents)
    return (result, report) if wants_report else result
