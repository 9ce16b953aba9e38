"""The axes of a grid, from the keywords and the shapes of a field."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from divfree import _core
from divfree._arrays import Array, real
from divfree._errors import InputError
from divfree._layout import Layout
from divfree._options import assignments, choice, numbers

WALLS = ("wall", "noslip")


def per_axis(options: dict[str, Any], name: str, known: Iterable[str]) -> dict[str, str]:
    entries = assignments(options.get(name, ""), name)
    for key in entries.keys() - {"", *known}:
        raise InputError(
            f"`{name}` names {key!r}, which this grid does not have. Use: {', '.join(known)}"
        )
    return entries


def rounding_tolerance(x: Array) -> float:
    """How far the rounding of coordinates may have moved them from equal steps."""
    step = float(x[-1] - x[0]) / (len(x) - 1)
    reach = 2 * float(np.abs(x).max())
    # float64 that was cast from float32 is told from exact values only by a small deviation.
    with np.errstate(over="ignore"):
        if x.itemsize > 4 and (x.astype(np.float32) == x).all():
            return min(reach * 2.0**-23, step / 1000)
    return min(reach * float(np.finfo(x.dtype).eps), step / 20)


class Grid:
    """Its axes are in the order of the arrays. A location that nothing tells is that of nodes."""

    def __init__(self, layout: Layout, is_vector: bool, options: dict[str, Any]) -> None:
        self.layout = layout
        shapes = np.array(layout.component_shapes(is_vector))
        self.shape = tuple(shapes.min(axis=0).tolist())
        extra = shapes - self.shape
        self._locate(options, is_vector and bool(extra.diagonal().all()))
        allowed = np.eye(*extra.shape) if is_vector and self.location == "faces" else 0
        if (extra > allowed).any():
            raise InputError(
                f"the shapes {layout.shapes} disagree. Components need one shape, except that with "
                'location="faces" each may have one more value along its own axis'
            )
        if min(self.shape) < 2:
            raise InputError(
                f"the grid has the shape {self.shape}, and a derivative needs 2 points. If the "
                "field does not vary along an axis, call that n or t in `axes`"
            )
        self.axes = self._place(options)
        if "faces" in options and self.location != "faces":
            raise InputError('`faces` is for values on faces. Add location="faces", or drop it')
        lone_face = _core.Faces[choice(options.get("faces", "low"), "faces", ("low", "high"))]
        for a, axis in enumerate(self.axes):
            if self.location == "faces" and is_vector and not extra[a, a]:
                axis.faces = lone_face
        self._choose_sides(options)
        self._choose_ends(options)

    def _locate(self, options: dict[str, Any], is_staggered: bool) -> None:
        implied = {"staggered": "faces", "box": "centres"}.get(options.get("scheme", ""))
        location = options.get("location", "faces" if is_staggered else implied)
        self.location_known = location is not None
        self.location = "nodes" if location is None else _core.location(location)

    def _place(self, options: dict[str, Any]) -> list[_core.Axis]:
        if "spacing" not in options and "coords" not in options:
            raise InputError(
                "the spacing of the grid is unknown, and a guess would give a wrong field. Pass "
                "`spacing` with the steps, or `coords` with the coordinates, in x, y, z order"
            )
        space, order = self.layout.space, self.layout.order(True)
        if "coords" in options:
            if "spacing" in options or "origin" in options:
                raise InputError("`coords` already places the points. Drop `spacing` and `origin`")
            lines = list(options["coords"])
            if len(space) == 1 and lines and np.ndim(lines[0]) == 0:
                lines = [options["coords"]]
            if len(lines) != len(space):
                raise InputError(
                    f"`coords` has {len(lines)} entries. Give an array for each of the "
                    f"{len(space)} axes, in x, y, z order"
                )
            return [self._axis_at(a, real(lines[place], "coords")) for a, place in enumerate(order)]
        steps = np.array(numbers(options["spacing"], "spacing", len(space)))
        if (steps <= 0).any():
            raise InputError("`spacing` must be positive. For an axis that descends, use `coords`")
        first = np.array(numbers(options.get("origin", 0), "origin", len(space)))
        if self.location == "faces" or (self.location == "centres" and "origin" not in options):
            first += steps / 2
        return [
            _core.Axis.uniform("xyz".index(letter), count, steps[place], first[place])
            for letter, count, place in zip(space, self.shape, order, strict=True)
        ]

    def _axis_at(self, a: int, x: Array) -> _core.Axis:
        letter, count = self.layout.space[a], self.shape[a]
        may_be_edges = self.location != "nodes"
        if x.shape not in ((count,), (count + may_be_edges,)):
            raise InputError(
                f"`coords` has the shape {x.shape} for the {count} points along {letter}. Give one "
                f"coordinate for each point{' or cell edge' * may_be_edges}, in x, y, z order"
            )
        if x[-1] < x[0]:
            x = x[::-1]
            self.layout = replace(self.layout, descending=self.layout.descending + letter)
        if not (np.isfinite(x).all() and (np.diff(x) > 0).all()):
            raise InputError(
                f"`coords` is not monotonic along {letter}. Give finite coordinates that strictly "
                "rise or fall"
            )
        make = _core.Axis.from_points if len(x) == count else _core.Axis.from_edges
        return make("xyz".index(letter), x.tolist(), rounding_tolerance(x))

    def _choose_sides(self, options: dict[str, Any]) -> None:
        space = self.layout.space
        edges = ["mask"] * ("mask" in options)
        edges += ["solid"] * bool(options.keys() & {"solid", "solid_distance"})
        sides = [letter + end for letter in sorted(space) for end in ("", "-", "+")]
        kinds = {k: _core.side(kind) for k, kind in per_axis(options, "bc", sides + edges).items()}
        for letter, axis in zip(space, self.axes, strict=True):
            usual = kinds.get(letter, kinds.get("", "open"))
            axis.sides = [kinds.get(letter + end, usual) for end in "-+"]
            axis.set_ends(options.get("ends", "smooth"))
            if not self.location_known and set(axis.sides) & set(WALLS):
                raise InputError(
                    f"axis {letter} has a wall, and where it stands depends on where the values "
                    'sit. Pass location="nodes" (on the wall), "centres" (half a cell inside) or '
                    '"faces"'
                )
        self.mask_kind = choice(kinds.get("mask", "open"), "bc: mask", ("open", *WALLS))
        self.solid_kind = choice(kinds.get("solid", "noslip"), "bc: solid", WALLS)

    def _choose_ends(self, options: dict[str, Any]) -> None:
        ends = per_axis(options, "endpoint", sorted(self.layout.space))
        any_periodic = any(axis.is_periodic for axis in self.axes)
        self.undecided = ""
        for letter, axis in zip(self.layout.space, self.axes, strict=True):
            end = ends.get(letter, ends.get(""))
            if end is None:
                self.undecided += letter * (axis.is_periodic and self.location != "faces")
                continue
            repeated = choice(end, "endpoint", ("distinct", "repeated")) == "repeated"
            if not axis.is_periodic:
                if letter in ends or not any_periodic:
                    raise InputError(
                        f"`endpoint` is about periodic axes, and {letter} is not one. Add "
                        f'bc="{letter}=periodic", or drop it'
                    )
            elif self.location != "faces":
                axis.repeated_end = repeated
            elif repeated != (axis.faces == _core.Faces.both):
                raise InputError(
                    f"`endpoint` contradicts the shapes: on faces, axis {letter} repeats its end "
                    "exactly when its component has one more value along it. Drop `endpoint`"
                )
