"""Where the values of labelled arrays sit, by their coordinates and their CF attributes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from divfree import _core
from divfree._arrays import Array
from divfree._errors import InputError
from divfree._labelled import is_labelled
from divfree._options import number_array
from divfree._xarray.axes import Axes, Dimension, letter_of, require_straight
from divfree._xarray.globe import implied_bounds
from divfree._xarray.variables import attributes, described, line_of


def falls(coordinate: xr.DataArray) -> bool:
    line = line_of(coordinate)
    return len(line) > 1 and line[0] > line[-1]


class Grid:
    """The points of a scalar, or of the components of a vector.

    `cells` has the dimension of the nodes or cells along each axis. `coordinates` are those that
    place the points, in x, y, z order. There are none if the user's plain numbers do, or if the
    arrays lack some. `vertical` is the component whose direction a depth is turned to follow.
    `is_measured` says that the points merely count, since a cell measure has all that matters.
    """

    def __init__(
        self,
        axes: Axes,
        parts: Sequence[xr.DataArray],
        is_vector: bool,
        vertical: xr.DataArray | None,
        keywords: Mapping[str, Any],
        is_measured: bool = False,
    ) -> None:
        self._axes, self._keywords, self._vertical = axes, keywords, vertical
        self._letters = sorted(axes.space)
        self._is_on_sphere = keywords.get("geometry") == "sphere"
        self.is_placed_by_user = bool(keywords.keys() & {"spacing", "coords", "points"})
        self.cells = axes.dimensions(parts[0])
        self._faces: dict[str, Dimension] = {}
        self._staggering: dict[str, str] = {}
        found = [axes.dimensions(part) for part in parts]
        if any(not dimensions.keys() >= {*self._letters} for dimensions in found):
            raise InputError("a component lacks a dimension of space. Give each all of them")
        if is_vector and 1 < len(self._letters) <= len(parts):
            self._find_faces(found)
        for place, part in enumerate(parts):
            self.require_on_points(part, self.own_axis(place, len(parts)) if is_vector else "")
        self.coordinates = [] if is_measured else self._choose_coordinates(parts[0])

    def own_axis(self, place: int, count: int) -> str:
        """The axis that one of so many components points along."""
        return "xyz"[place] if count == 3 else "".join(self._letters[place : place + 1])

    def _sign(self, coordinate: xr.DataArray | None) -> float:
        if coordinate is None or self._vertical is None:
            return 1
        # The centres and the faces of an axis count the same way, though only one may say which.
        alike = [coordinate]
        if "z" in self._faces and not attributes(coordinate).get("positive"):
            levels = [d.coordinate for d in (self.cells["z"], self._faces["z"])]
            if any(level is not None and level.name == coordinate.name for level in levels):
                alike += [c for c in levels if c is not None and falls(c) == falls(coordinate)]
        vertical = described(self._vertical)
        return min(_core.orientation(described(c), line_of(c), vertical) for c in alike)

    def _find_faces(self, found: Sequence[Mapping[str, Dimension]]) -> None:
        """A component that has a dimension of its own along its axis sits on faces."""
        along = {self.own_axis(place, len(found)): own for place, own in enumerate(found)}
        for letter, other in zip(self._letters, np.roll(self._letters, -1), strict=True):
            faces, cells = along[letter][letter], along[other][letter]
            self.cells[letter], self._faces[letter] = cells, faces
            sign = self._sign(cells.coordinate)
            centres = [sign * x for x in cells.line()]
            has_both = faces.coordinate is not None and cells.coordinate is not None
            own = [sign * x for x in faces.line_like(cells)]
            shift = float(faces.scale.attrs.get("c_grid_axis_shift", 0))
            is_comparable = has_both or faces.size != cells.size
            kind = _core.staggering_of(centres, own if is_comparable else centres, shift)
            is_unknown = kind == "none" and not has_both and faces.name != cells.name
            self._staggering[letter] = "unclear" if is_unknown else kind
        kinds = set(self._staggering.values())
        if kinds == {"none"}:
            self._faces, self._staggering = {}, {}
        elif kinds & {"none", "unclear"} and "location" not in self._keywords:
            raise InputError(
                "the components lie on different points, and not plainly on the faces of the same "
                'cells. If they do, pass location="faces" and `faces`. If not, interpolate them to '
                "the same points"
            )

    def require_on_points(self, array: xr.DataArray, own_axis: str = "") -> None:
        for letter, dimension in self._axes.dimensions(array).items():
            models = self._faces if letter == own_axis and self._faces else self.cells
            if letter in models and letter != "c":
                dimension.require_points_of(models[letter], array.name)

    def _placing(self, letter: str) -> Dimension:
        """The dimension whose coordinate an axis is made from: its edges, if they are all known."""
        has_edges = self._staggering.get(letter) in ("both", "inner")
        if has_edges and self._faces[letter].coordinate is not None:
            return self._faces[letter]
        return self.cells[letter]

    def _choose_coordinates(self, array: xr.DataArray) -> list[xr.DataArray]:
        given = self._keywords.get("coords")
        if not self._keywords.keys() & {"coords", "points"}:
            for letter in self._letters:
                _core.require_height(described(self.cells[letter].scale))
            # Dimensions that only number the points leave their positions to other coordinates.
            scales = [self.cells[letter].scale for letter in self._letters]
            if all(_core.is_index(described(scale), line_of(scale)) for scale in scales):
                for other in (c for c in array.coords.values() if c.size > 1):
                    require_straight(other, True, True, self._keywords)
        if isinstance(given, list | tuple) and is_labelled(tuple(given)):
            chosen = list(given)
        elif self.is_placed_by_user:
            return []
        elif self._letters == ["p"]:
            lists = {letter_of(c): c for c in array.coords.values() if c.size > 1}
            chosen = [lists[letter] for letter in "xyz" if letter in lists]
        else:
            chosen = [self._placing(letter).coordinate for letter in self._letters]
        for coordinate in chosen:
            if coordinate is not None:
                require_straight(coordinate, "axes" in self._keywords, False, self._keywords)
                _core.require_height(described(coordinate))
        return [] if any(coordinate is None for coordinate in chosen) else chosen

    def _stored(self, coordinate: xr.DataArray) -> Array:
        is_line = coordinate.ndim == 1
        return coordinate.values if is_line else self._axes.arranged(coordinate, self._axes.space)

    def plain_keywords(self) -> dict[str, Any]:
        """What the plain functions have keywords for. `fill` adds the rest, and converts units."""
        said: dict[str, Any] = {}
        if self._faces and self._keywords.get("location", "faces") == "faces":
            lone = {a: kind for a, kind in self._staggering.items() if kind in ("low", "high")}
            said = {"location": "faces", "faces": self._keywords.get("faces", lone or None)}
        if self.coordinates:
            said["coords"] = [self._stored(coordinate) for coordinate in self.coordinates]
        return said

    def fill(
        self, spec: _core.GeometrySpec, factors: Sequence[float], dataset: xr.Dataset | None
    ) -> None:
        def scaled(values: Array, name: object, factor: float) -> _core.NumberArray:
            return _core.scaled(number_array(values, "coords", str(name)), factor)

        if "spacing" in self._keywords:
            lines = {a: (self._sign(d.coordinate), d.line()) for a, d in self.cells.items()}
            falling = [a for a, (sign, x) in lines.items() if sign * (x[-1] - x[0]) < 0]
            _core.state_descending(spec, "".join(falling))
        coords, bounds, faces = [], [], []
        for place, (coordinate, size) in enumerate(zip(self.coordinates, factors, strict=True)):
            factor = size * self._sign(coordinate)
            coords.append(scaled(self._stored(coordinate), coordinate.name, factor))
            name = str(attributes(coordinate).get("bounds", ""))
            if dataset is not None and name in dataset.variables:
                ends = dataset[name].transpose(*coordinate.dims, ...)
                bounds.append(scaled(ends.values, name, factor))
            elif (
                self._is_on_sphere
                and dataset is not None
                and (implied := implied_bounds(coordinate, factor, dataset))
            ):
                bounds.append(scaled(implied[1], implied[0], 1))
            else:
                bounds.append(_core.absent_array("" if self.is_placed_by_user else name))
            own = self._measured_faces(place)
            if own is not None:
                factor *= _core.factor_between(described(own), described(coordinate))
            faces.append(coords[-1] if own is None else scaled(own.values, own.name, factor))
        if coords:
            spec.set_coords(coords)
            _core.state_bounds(spec, bounds)
        if any(face is not coordinate for face, coordinate in zip(faces, coords, strict=True)):
            spec.set_face_coords(faces)

    def _measured_faces(self, place: int) -> xr.DataArray | None:
        """The coordinate of an axis's one face of each cell, if that shows which face it is."""
        letter = self._letters[place] if self._faces else ""
        if self._staggering.get(letter) not in ("low", "high") or self.is_placed_by_user:
            return None
        faces, cells = self._faces[letter], self.cells[letter]
        is_measured = _core.staggering_of(cells.line(), faces.line_like(cells), 0) in (
            "low",
            "high",
        )
        return faces.coordinate if is_measured and "faces" not in self._keywords else None
