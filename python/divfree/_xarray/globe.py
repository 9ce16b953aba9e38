"""Fields whose points are given by longitudes and latitudes."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from divfree import _core
from divfree._arrays import Array
from divfree._labelled import is_labelled
from divfree._xarray.variables import attributes, described, line_of


def field_coordinate(
    coordinate: xr.DataArray, field: xr.DataArray | None = None
) -> _core.FieldCoordinate:
    axes = [] if field is None else [field.dims.index(name) for name in coordinate.dims]
    is_scale = coordinate.dims == (coordinate.name,)
    return _core.FieldCoordinate.of(described(coordinate), line_of(coordinate), axes, is_scale)


@dataclass(frozen=True)
class Angles:
    longitude: xr.DataArray
    latitude: xr.DataArray
    is_rectilinear: bool
    # The letter of each dimension that they span.
    letters: dict[Hashable, str]

    @staticmethod
    def of(field: xr.DataArray) -> "Angles | None":
        coordinates = [
            coordinate
            for name, coordinate in field.coords.items()
            if name in field.dims or _core.sphere_letter(described(coordinate))
        ]
        found = _core.find_graticule([field_coordinate(each, field) for each in coordinates])
        if found is None:
            return None
        letters = {field.dims[axis]: letter for axis, letter in zip(found.axes, "xy", strict=False)}
        longitude, latitude = coordinates[found.longitude], coordinates[found.latitude]
        return Angles(longitude, latitude, found.is_rectilinear, letters)


class Globe:
    """How a field lies on a planet, if it does: on the sphere, or in cells that a measure sizes.

    `keywords` are what that adds to the user's.
    """

    def __init__(self, field: xr.DataArray, wants_totals: bool, given: Mapping[str, Any]) -> None:
        geometry = given.get("geometry")
        is_placed = bool(given.keys() & {"spacing", "coords", "points"})
        self.angles = None if is_placed or geometry not in (None, "sphere") else Angles.of(field)
        self._is_insisted = geometry == "sphere"
        measure = _core.named_measure(described(field))
        self.has_volumes = wants_totals and measure is not None and measure[1] and not geometry
        self.is_measured = False
        self.keywords: dict[str, Any] = {}
        if self.angles and (self.has_volumes or not self.angles.is_rectilinear):
            latitude = described(self.angles.latitude)
            _core.require_measured_totals(described(field), latitude, wants_totals)
            self.is_measured = True
            self.keywords = {"spacing": 1.0, "location": "centres"}
        elif self.angles or (not geometry and are_angles(given.get("coords"))):
            self.keywords = {"geometry": "sphere"}
        self.is_sphere = self._is_insisted or "geometry" in self.keywords

    def planet(
        self, longitude: xr.DataArray, mapping: xr.DataArray | None, vector: Sequence[xr.DataArray]
    ) -> dict[str, Any]:
        """The keywords that a grid mapping gives."""
        stated = described(xr.DataArray() if mapping is None else mapping)
        parts = [described(part) for part in vector]
        _core.require_components_along_grid(described(longitude), stated, parts, self._is_insisted)
        radius = _core.stated_radius(stated)
        return {} if radius is None else {"planet_radius": radius}


def are_angles(coords: Any) -> bool:
    if not isinstance(coords, list | tuple) or not is_labelled(tuple(coords)):
        return False
    return [_core.sphere_letter(described(coordinate)) for coordinate in coords] == ["x", "y"]


def implied_bounds(
    coordinate: xr.DataArray, factor: float, dataset: xr.Dataset
) -> tuple[str, Array] | None:
    """The name and the bounds, in degrees, that a list of edges or Gaussian weights give."""
    name = str(attributes(coordinate).get("edges", ""))
    if name in dataset.variables and dataset[name].shape == (coordinate.size + 1,):
        ends = _core.bounds_from_edges(line_of(dataset[name]))
        return name, factor * np.reshape(ends, (-1, 2))
    for weights in (dataset[key] for key in dataset.variables):
        if weights.dims == coordinate.dims and _core.is_gaussian_weights(described(weights)):
            latitudes = [factor * latitude for latitude in line_of(coordinate)]
            if ends := _core.bounds_from_weights(latitudes, line_of(weights)):
                return str(weights.name), np.reshape(ends, (-1, 2))
    return None


def find_sea(values: Array, order: str, space: str) -> Array | None:
    """Where a field has values, if it lacks the same others in every frame, as it does on land."""
    frames = tuple(place for place, letter in enumerate(order) if letter not in space)
    has_value = ~np.isnan(values)
    sea: Array = np.asarray(has_value.all(frames))
    is_steady = np.array_equal(sea, has_value.any(frames))
    return sea if is_steady and sea.any() and not sea.all() else None
