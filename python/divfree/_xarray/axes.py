"""What each dimension of a DataArray means, and how to arrange its values by that."""

import re
import string
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from divfree import _core
from divfree._arrays import Array
from divfree._errors import InputError
from divfree._xarray.globe import Globe
from divfree._xarray.variables import as_numbers, described, line_of, values_of


def letter_of(coordinate: xr.DataArray) -> str:
    return _core.letter_of(described(as_numbers(coordinate)))


@dataclass(frozen=True)
class Dimension:
    name: Hashable
    size: int
    # It is empty if the metadata does not tell.
    letter: str
    # The variable of the dimension's own name, which merely numbers the points if there is none.
    scale: xr.DataArray
    # The positions or times, as numbers.
    coordinate: xr.DataArray | None

    @staticmethod
    def of(array: xr.DataArray, name: Hashable, letter: str = "") -> "Dimension":
        """If the dimension has only indices, another coordinate may have its true positions."""
        scale = as_numbers(array[name])
        others = [as_numbers(c) for c in array.coords.values() if c.name != name and name in c.dims]
        lines = [letter_of(other) for other in others if other.ndim == 1]
        letter = letter or letter_of(scale) or next((a for a in lines if a and a in "xyzt"), "")
        is_index = _core.is_index(described(scale), line_of(scale))
        is_counter = _core.is_counter(str(name)) and "units" not in scale.attrs
        has_own = name in array.coords and scale.dtype.kind in "fiu" and not is_counter
        candidates = [scale] if has_own else []
        if is_index or not has_own:
            candidates += [other for other in others if letter and letter_of(other) == letter]
        return Dimension(name, scale.size, letter, scale, candidates[-1] if candidates else None)

    @property
    def meaning(self) -> str:
        """What it has in common with the same dimension of another array, whatever their names."""
        scale = described(self.scale)
        if _core.is_level(scale):
            return "level"
        return "lead time" if _core.is_lead_time(scale) else self.letter

    def line(self) -> list[float]:
        """The coordinate, or else the indices."""
        if self.coordinate is None or self.coordinate.ndim != 1:
            return list(map(float, range(self.size)))
        return line_of(self.coordinate)

    def line_like(self, model: "Dimension") -> list[float]:
        """The same in the units of another dimension."""
        if self.coordinate is None or model.coordinate is None:
            return self.line()
        own, other = described(self.coordinate), described(model.coordinate)
        factor, shift = _core.change_of_clock(own, other) or (_core.factor_between(own, other), 0)
        return [factor * value + shift for value in self.line()]

    def require_points_of(self, model: "Dimension", owner: Hashable) -> None:
        """Arrays are matched by position, so their coordinates must agree."""
        if self.coordinate is None or model.coordinate is None or self.size != model.size:
            return
        own, wanted = np.array(self.line_like(model)), np.array(model.line())
        slack = 0.05 * np.abs(np.gradient(wanted)) if self.size > 1 else 1e-6 * np.abs(wanted)
        if (differs := np.abs(own - wanted) > slack).any():
            k = int(differs.argmax())
            raise InputError(
                f"{self.name!r} of {owner!r} and {model.name!r} of the field disagree: entry {k} "
                f"is {own[k]:.6g} and {wanted[k]:.6g}. Put them on the same coordinates, in the "
                "same order"
            )


def set_samples_apart(letters: str) -> str:
    """If there are several axes n, calls them A, B and so on."""
    capitals = iter(string.ascii_uppercase)
    return re.sub("n", lambda _: next(capitals), letters) if letters.count("n") > 1 else letters


class Axes:
    """The axes of the first array of a call, by which all its arrays are arranged.

    `order` is their letters without c, as the plain functions get them. Several dimensions of
    samples make one axis n, which counts through them in the first array's order. Apart, they have
    the letters in `samples`.
    """

    def __init__(
        self, array: xr.DataArray, holds_vector: bool, keywords: Mapping[str, Any], globe: Globe
    ):
        self._given = re.sub(r"[,\s]", "", keywords.get("axes", ""))
        angles = globe.angles.letters if globe.angles else {}
        # The letter of a radius, if the field is axisymmetric.
        self.radial = keywords.get("radial", "x") * (keywords.get("geometry") == "axisymmetric")
        dimensions = [
            Dimension.of(array, name, angles.get(name, "") or self._radius(array, name))
            for name in array.dims
        ]
        has_geometry = bool(keywords.keys() & {"spacing", "coords", "points"})
        for dimension in dimensions:
            if dimension.size > 1 and not globe.is_measured:
                require_straight(dimension.scale, bool(self._given), has_geometry, keywords)
        if self._given:
            letters = self._given_for(array)
        else:
            named = [dimension.letter for dimension in dimensions]
            scales = [described(dimension.scale) for dimension in dimensions]
            is_on_planet = globe.is_sphere or globe.is_measured
            letters = _core.complete_axes(named, scales, array.shape, holds_vector, is_on_planet)
            if globe.is_measured and globe.has_volumes:
                levels = zip(letters, map(_core.is_level, scales), strict=True)
                letters = "".join("z" if is_level else letter for letter, is_level in levels)
        repeats = any(letters.count(letter) > 1 for letter in {*letters} - {*"1n"})
        if len(letters) != array.ndim or "?" in letters or repeats or not set(letters) & {*"xyzp"}:
            for coordinate in array.coords.values():
                if coordinate.size > 1:
                    require_straight(coordinate, True, True, keywords)
            raise InputError(
                f"the dimensions {array.dims} are not plainly samples, times, components and x, y "
                "or z, with only the samples on more than one. Rename them, or pass `axes` with a "
                "letter for each"
            )
        self.order = "".join(dict.fromkeys(re.sub("[c1]", "", letters)))
        self.space = re.sub("[nt]", "", self.order)
        letters, self._given = set_samples_apart(letters), set_samples_apart(self._given)
        self.samples = re.sub("[^nA-Z]", "", letters)
        self._known = dict(zip(array.dims, letters, strict=True))
        self._own = dict(zip(letters, dimensions, strict=True))

    def _radius(self, array: xr.DataArray, name: Hashable) -> str:
        return self.radial if _core.is_radial(described(as_numbers(array[name]))) else ""

    def _given_for(self, array: xr.DataArray) -> str:
        return self._given if len(self._given) == array.ndim else self._given.replace("c", "")

    def apart(self, letters: str) -> str:
        """The letters with one for each dimension of samples in the place of n."""
        return letters.replace("n", self.samples or "n")

    def with_samples_apart(self, values: Array) -> Array:
        """Values whose axes are `order`, with the axes `apart(order)`."""
        if not self.samples:
            return values
        at, sizes = self.order.index("n"), [self._own[letter].size for letter in self.samples]
        return values.reshape(*values.shape[:at], *sizes, *values.shape[at + 1 :])

    def _letter_like(self, dimension: Dimension) -> str:
        """The letter of the field's dimension that means the same under another name."""
        alike = [a for a, own in self._own.items() if own.meaning == dimension.meaning != ""]
        return alike[0] if len(alike) == 1 and alike != ["1"] else dimension.letter

    def dimensions(self, array: xr.DataArray) -> dict[str, Dimension]:
        """An array's dimensions by their letters, less any of length 1 that the field lacks."""
        found: dict[str, Dimension] = {}
        by_place = self._given_for(array)
        for place, (name, size) in enumerate(array.sizes.items()):
            # The names that xarray makes up, such as dim_0, say only where a dimension stands.
            is_made_up = re.fullmatch(r"dim_\d+", str(name)) and len(by_place) == array.ndim
            letter = by_place[place] if is_made_up else self._known.get(name)
            letter = (
                letter or self._radius(array, name) or self._letter_like(Dimension.of(array, name))
            )
            letter = letter or (by_place[place] if len(by_place) == array.ndim else "c")
            if size == 1 and letter not in self.apart(self.order):
                continue
            if letter in found or letter not in self.apart(self.order) + "c":
                raise InputError(
                    f"{array.name!r} has the dimension {name!r}, which is none of the field's "
                    f"{tuple(self._known)}. Rename it, or select along it"
                )
            found[letter] = Dimension.of(array, name, letter)
        return found

    def arranged(self, array: xr.DataArray, letters: str) -> Array:
        """The values with these axes, which have length 1 where the array lacks them."""
        found = self.dimensions(array)
        apart = self.apart(letters)
        for letter in found.keys() - {*apart}:
            if found[letter].size > 1:
                raise InputError(
                    f"{array.name!r} varies along {found[letter].name!r}, and here it may have "
                    f"only the axes {','.join(letters)}. Select one entry"
                )
        names = [found[letter].name for letter in apart if letter in found]
        sizes = {letter: found[letter].size if letter in found else 1 for letter in apart}
        values = values_of(array.transpose(*names, ...)).reshape([*sizes.values()])
        if "n" not in letters or len(self.samples) < 2:
            return values
        if any(sizes[letter] > 1 for letter in self.samples):
            for letter in self.samples:
                if sizes[letter] not in (1, self._own[letter].size):
                    raise InputError(
                        f"{array.name!r} and the field differ in their length along "
                        f"{found[letter].name!r}. Select the same entries"
                    )
                sizes[letter] = self._own[letter].size
            values = np.broadcast_to(values, [*sizes.values()])
        return values.reshape([sizes.get(letter, -1) for letter in letters])

    def restored(self, values: Array, model: xr.DataArray) -> Array:
        """Undoes `arranged` with all the axes."""
        found = self.dimensions(model)
        turned = model.transpose(
            *(found[a].name for a in self.apart(self.order) if a in found), ...
        )
        return values.reshape(turned.shape).transpose(turned.get_axis_num(model.dims))


def require_straight(
    coordinate: xr.DataArray, has_axes: bool, has_geometry: bool, keywords: Mapping[str, Any]
) -> None:
    if "geometry" in keywords and _core.is_radial(described(coordinate)):
        return
    _core.require_straight(
        described(coordinate),
        line_of(coordinate),
        has_axes,
        has_geometry,
        "spacing" in keywords,
        keywords.get("geometry") or "",
    )
