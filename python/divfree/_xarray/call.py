"""Takes the labels off the arguments of one call, and puts them on its results."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import xarray as xr

from divfree import _core
from divfree._arrays import packed
from divfree._errors import InputError
from divfree._labelled import is_labelled
from divfree._options import number_array
from divfree._xarray.axes import Axes, letter_of
from divfree._xarray.cylinder import recognise_axisymmetry, settle_radius
from divfree._xarray.fields import Field, usual_names, variables_in
from divfree._xarray.globe import Globe, field_coordinate, find_sea
from divfree._xarray.grid import Grid
from divfree._xarray.variables import as_numbers, described, unit_of, values_of

OBSTACLES = ("mask", "solid", "solid_distance")


class Call:
    """`keywords` start as the user's, and end as those of the plain function.

    `main` is the keyword of the field, which holds the `quantity`. `flow` is that of the vector
    beside a density. `fields` and `factors` have both, with what converts each component's units.
    """

    def __init__(
        self, keywords: dict[str, Any], main: str, quantity: _core.Quantity, flow: str = ""
    ) -> None:
        self.keywords, self._main, self._quantity = keywords, main, quantity
        self._given = keywords[main]
        datasets = [v for v in (self._given, keywords.get(flow)) if isinstance(v, xr.Dataset)]
        self._dataset = datasets[0] if datasets else None
        is_unnamed = isinstance(self._given, xr.Dataset) and "field" not in keywords
        arrays = self._find(main, quantity, keywords.pop("field", None))
        is_flow = quantity == _core.Quantity.flow
        is_density = quantity == _core.Quantity.density
        self._globe = Globe(arrays[0], is_density and not flow, keywords)
        if self._globe.is_sphere:
            keywords["geometry"] = "sphere"
            arrays = arrays[:2] if is_unnamed else arrays
        vector = self._find_beside(flow, _core.Quantity.flow) if flow else arrays
        recognise_axisymmetry(arrays[0], vector, keywords)
        self.axes = Axes(arrays[0], is_flow and len(arrays) == 1, keywords, self._globe)
        found = self.axes.dimensions(arrays[0])
        scales = {letter: found[letter].scale for letter in self.axes.space}
        settle_radius(vector, scales, is_unnamed and not flow, keywords)
        self.fields = {main: Field(arrays, self.axes, is_flow)}
        if flow:
            self.fields[flow] = Field(vector, self.axes, True)
        self.parts = self.fields[main].parts
        self._vector = self.fields[flow or main].parts
        is_vector = is_flow or bool(flow) or len(self.parts) == len(self.axes.space) > 1
        # The field that a potential gives points up, and has the potential's unit of length.
        is_lone_scalar = quantity in (_core.Quantity.density, _core.Quantity.any) and (
            len(self._vector) == 1 and not flow
        )
        vertical = None if is_lone_scalar else self._find_vertical()
        self.grid = Grid(
            self.axes, self._vector, is_vector, vertical, dict(keywords), self._globe.is_measured
        )
        if flow:
            self.grid.require_on_points(self.parts[0])

        self._time = self._find_time()
        sets_units = quantity == _core.Quantity.any or not is_lone_scalar
        lengths = [] if self._globe.is_sphere else self.grid.coordinates
        self.units = _core.reconcile(
            [described(coordinate) for coordinate in lengths],
            None if self._time is None else described(self._time),
            [described(part) for part in self._vector] if sets_units else [],
            described(self.parts[0]) if flow == "momentum" else None,
            quantity == _core.Quantity.any,
            self._globe.is_sphere,
        )
        self.factors = {name: [1.0] * len(field.parts) for name, field in self.fields.items()}
        if not is_lone_scalar:
            self.factors[flow or main] = self.units.vector
        self._use = _core.CellUse.differences
        if is_density:
            self._use = _core.CellUse.budgets if flow else _core.CellUse.totals
        self._require_handled()

        for name, field in self.fields.items():
            values = field.arrays(self.factors[name])
            keywords[name] = tuple(values) if name == flow else packed(values)
        for name in OBSTACLES:
            self.convert_scalar(name)
        if self._globe.is_sphere or self._globe.is_measured:
            self._add_planet(self._vector if is_vector else [])
        keywords |= self.grid.plain_keywords() | {"axes": self.axes.order, "_stated": self._fill}

    def _find(
        self, keyword: str, quantity: _core.Quantity, names: str | Sequence[str] | None = None
    ) -> list[xr.DataArray]:
        """The arrays that a keyword stands for. Text names variables of the Dataset."""
        value = self.keywords[keyword]
        if isinstance(value, xr.Dataset):
            if names is None and keyword == self._main:
                self._require_no_unnamed_obstacle(value)
            names = names or usual_names(value, quantity)
            if not names:
                raise InputError(
                    f"nothing says which of {[*value.data_vars]} is `{keyword}`. Pass their names"
                    + ', as in field="u,v"' * (keyword == self._main)
                )
            return variables_in(value, names)
        if names is not None:
            raise InputError("`field` names variables of a Dataset, and this is none. Drop it")
        if isinstance(value, str) and self._dataset is not None:
            return variables_in(self._dataset, value)
        if not is_labelled(value):
            raise InputError(
                f"`{keyword}` has no named dimensions to match with the other field's. Give both "
                "as xarray objects, or neither"
            )
        return list(value) if isinstance(value, tuple) else [value]

    def _find_beside(self, keyword: str, quantity: _core.Quantity) -> list[xr.DataArray]:
        """The same for another field than the main one. On a sphere, a Dataset's w is left out."""
        arrays = self._find(keyword, quantity)
        is_unnamed = isinstance(self.keywords[keyword], xr.Dataset)
        return arrays[:2] if is_unnamed and self._globe.is_sphere else arrays

    def _find_vertical(self) -> xr.DataArray:
        """A vector's last component. Among other quantities, w may have any place."""
        named = [part for part in self._vector if _core.is_component_label(str(part.name), "z")]
        return (named if named and self._quantity == _core.Quantity.any else self._vector)[-1]

    def _is_labelled(self, keyword: str) -> bool:
        value = self.keywords.get(keyword)
        return is_labelled(value) or (isinstance(value, str) and self._dataset is not None)

    def _require_no_unnamed_obstacle(self, dataset: xr.Dataset) -> None:
        for name in dataset.data_vars.keys() & {"mask", "solid", "obstacle", "sdf"}:
            if not self.keywords.keys() & {*OBSTACLES}:
                raise InputError(
                    f"the Dataset has {name!r}, and does not say what it marks. Pass solid="
                    f"{name!r} for an obstacle, mask={name!r} for where values count, or `field` "
                    "to ignore it"
                )

    def _find_time(self) -> xr.DataArray | None:
        if self._is_labelled("time"):
            return as_numbers(self._find("time", _core.Quantity.any)[0])
        if self.keywords.keys() & {"dt", "time"}:
            return None
        if "t" in self.axes.order:
            return self.axes.dimensions(self.parts[0])["t"].coordinate
        lone = [c for c in self.parts[0].coords.values() if c.ndim == 0 and letter_of(c) == "t"]
        return as_numbers(lone[0]) if lone else None

    def _beside(self, name: Hashable) -> xr.DataArray | None:
        """A variable that an attribute of the field names."""
        if self._dataset is not None and name in self._dataset.variables:
            return self._dataset[name]
        return self.parts[0].coords.get(name)

    def _add_planet(self, vector: Sequence[xr.DataArray]) -> None:
        """Adds the planet's radius and its land to the keywords, unless the user has."""
        field, said = self.parts[0], dict(self._globe.keywords)
        if self.grid.coordinates:
            mapping = self._beside(_core.named_mapping(described(field)))
            said |= self._globe.planet(self.grid.coordinates[0], mapping, vector)
        is_staggered = "location" in self.grid.plain_keywords()
        if not self.keywords.keys() & {*OBSTACLES} and not is_staggered:
            values = self.axes.arranged(field, self.axes.order)
            if (sea := find_sea(values, self.axes.order, self.axes.space)) is not None:
                said["mask"] = sea
        self.keywords.update(said | self.keywords)

    def _require_handled(self) -> None:
        for part in (*self.parts, *self._vector):
            _core.require_intensive(described(part))
        if self.grid.is_placed_by_user:
            return
        field = described(self.parts[0])
        shares = self._beside(_core.wet_shares_name)
        # A measure already counts only the water.
        if shares is not None and _core.named_measure(field) is None:
            has_obstacles = bool(self.keywords.keys() & {"mask", "solid", "solid_distance"})
            _core.require_whole_cells(np.unique(shares).tolist(), has_obstacles)
        name = _core.named_mapping(field)
        # A sphere needs no map, and the user may have called the map flat.
        if not name or self.keywords.get("geometry"):
            return
        mapping = self._beside(name)
        spans = [
            float(np.ptp(line.values)) * (unit_of(line).factor_to(_core.Unit("m")) or 0)
            for line in self.grid.coordinates
        ]
        _core.require_flat_map(
            field,
            "" if mapping is None else str(mapping.attrs.get("grid_mapping_name", "")),
            max(spans, default=0),
            [described(part) for part in self._vector],
            self._use == _core.CellUse.totals,
        )

    def _fill(self, spec: _core.GeometrySpec) -> None:
        """Tells the core what no keyword can."""
        factors = self.units.coordinates
        if self._globe.is_sphere and len(self.grid.coordinates) == 2:
            factors = _core.factors_to_degrees(*map(field_coordinate, self.grid.coordinates))
        self.grid.fill(spec, factors, self._dataset)
        field = described(self.parts[0])
        if (named := _core.named_measure(field)) is None:
            return
        name, is_volume = named
        if (measure := self._beside(name)) is None:
            if self.grid.is_placed_by_user or (self._globe.is_sphere and not is_volume):
                return
            _core.refuse_absent_measure(field, name)
        found = self.axes.dimensions(measure)
        if any(d.size > 1 and letter not in self.axes.space for letter, d in found.items()):
            _core.refuse_changing_measure(described(measure))
        letters = {dimension.name: letter for letter, dimension in found.items()}
        axes = "".join(letters.get(dimension, "1") for dimension in measure.dims)
        factor = _core.measure_factor(described(measure), is_volume, self.units.length)
        sizes = _core.scaled(number_array(values_of(measure), name, name), factor)
        _core.state_measure(spec, sizes, axes, is_volume, self._use)

    def convert_time(self) -> None:
        if self._time is not None:
            self.keywords["time"] = np.atleast_1d(self._time.values) * self.units.time

    def convert_scalar(
        self, keyword: str, letters: str = "", unit: _core.Unit | None = None
    ) -> None:
        """A value for each node or cell, with these axes or those of space, in `unit` if it can."""
        if not self._is_labelled(keyword):
            return
        array = self._find(keyword, _core.Quantity.any)[0]
        self.grid.require_on_points(array)
        letters = letters or self.axes.space
        values = self.axes.arranged(array, letters)
        lacking = {*self.axes.space} - self.axes.dimensions(array).keys()
        shape = [
            self.grid.cells[letter].size if letter in lacking else size
            for letter, size in zip(letters, values.shape, strict=True)
        ]
        unit = self.units.length if keyword == "solid_distance" else unit
        if unit is not None:
            values = values * _core.factor_for(described(array), unit)
        self.keywords[keyword] = np.broadcast_to(values, shape)

    def convert_like(self, keyword: str, model: str) -> None:
        """Another field with the components of `model`, such as a reference, in the same units."""
        if not self._is_labelled(keyword):
            return
        parts = self.fields[model].parts
        quantity = self._quantity if model == self._main else _core.Quantity.flow
        is_vector = quantity == _core.Quantity.flow
        other = Field(self._find_beside(keyword, quantity), self.axes, is_vector)
        if len(other.parts) != len(parts):
            raise InputError(f"`{keyword}` has {len(other.parts)} components. Give {len(parts)}")
        factors = []
        for place, (part, like) in enumerate(zip(other.parts, parts, strict=True)):
            own_axis = self.grid.own_axis(place, len(parts)) if len(parts) > 1 else ""
            self.grid.require_on_points(part, own_axis)
            factor = _core.factor_between(described(part), described(like))
            factors.append(factor * self.factors[model][place])
        self.keywords[keyword] = packed(other.arrays(factors))

    def convert_totals(self, keyword: str) -> None:
        """A table of totals has its samples first, and then its times."""
        table = self.keywords.get(keyword)
        if isinstance(table, xr.DataArray):
            frames = "".join(letter for letter in "nt" if letter in self.axes.order)
            found = self.axes.dimensions(self.parts[0])
            shape = [math.prod(found[a].size for a in self.axes.apart(axis)) for axis in frames]
            self.keywords[keyword] = np.broadcast_to(self.axes.arranged(table, frames), shape)

    @property
    def unit(self) -> _core.Unit:
        """That of the field's values, as the plain function gets them."""
        own, factor = unit_of(self.parts[0]), self.factors[self._main][0]
        return own if factor == 1 else own / _core.Unit(f"{factor:.15g}")

    def unit_of(self, keyword: str) -> _core.Unit:
        """That of a keyword that is not yet converted. Plain numbers state none."""
        if not self._is_labelled(keyword):
            return _core.Unit("")
        return unit_of(self._find(keyword, _core.Quantity.any)[0])

    def like_field(self, result: Any, keeps_others: bool = True) -> Any:
        """A result in the form of the field. `keeps_others` keeps other channels and variables."""
        results = result if isinstance(result, tuple) else (result,)
        arrays = self.fields[self._main].holding(results, self.factors[self._main], keeps_others)
        if isinstance(self._given, xr.Dataset) and keeps_others:
            return self._given.assign({array.name: array.variable for array in arrays})
        return tuple(arrays) if isinstance(self._given, tuple) or len(arrays) > 1 else arrays[0]
