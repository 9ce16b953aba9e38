"""Fields whose names show them to be axisymmetric. Both functions add to the user's keywords."""

from collections.abc import Sequence
from typing import Any

import xarray as xr

from divfree import _core
from divfree._labelled import is_labelled
from divfree._xarray.variables import as_numbers, described


def names_of(vector: Sequence[xr.DataArray]) -> list[str]:
    return [str(part.name) for part in vector]


def given_coordinates(keywords: dict[str, Any]) -> list[_core.Variable]:
    coords = keywords.get("coords")
    if not isinstance(coords, list | tuple) or not is_labelled(tuple(coords)):
        return []
    return [described(coordinate) for coordinate in coords]


def recognise_axisymmetry(
    field: xr.DataArray, vector: Sequence[xr.DataArray], keywords: dict[str, Any]
) -> None:
    """Before the axes are known: the geometry, and the letter of a dimension that is a radius."""
    if keywords.get("geometry", "axisymmetric") != "axisymmetric":
        return
    given = given_coordinates(keywords)
    own = [described(as_numbers(field[name])) for name in field.dims]
    letter = _core.radius_letter(given or own)
    if _core.has_radial_component(names_of(vector)) or letter:
        keywords["geometry"] = "axisymmetric"
    if letter and not given and "axes" not in keywords:
        keywords.setdefault("radial", letter)


def settle_radius(
    vector: Sequence[xr.DataArray],
    scales: dict[str, xr.DataArray],
    is_unnamed: bool,
    keywords: dict[str, Any],
) -> None:
    """`scales` has each dimension of space by its letter.

    `is_unnamed` says that the components were found in a Dataset, so that their order is no word of
    the user's.
    """
    letters = "xy" if "p" in scales else "".join(sorted(scales))
    if keywords.get("geometry") != "axisymmetric" or len(letters) != 2:
        return
    coordinates = given_coordinates(keywords) or [described(scales[a]) for a in sorted(scales)]
    found = [a for a, each in zip(letters, coordinates, strict=False) if _core.is_radial(each)]
    radial = keywords.get("radial") or "".join(found[:1])
    names = names_of(vector)
    of_component = _core.radial_component_letter(names, letters)
    if of_component and is_unnamed:
        radial = letters[0 if _core.is_radial_first(names, letters, radial) else 1]
    if radial or of_component:
        keywords["radial"] = radial or of_component
        _core.require_radial_along(of_component, keywords["radial"])
