"""A layer's arguments, and its set-up for each resolution."""

from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

from divfree._arrays import Shape, shapes_of
from divfree._errors import InputError
from divfree._geometry import resolve
from divfree._layers.channels import Channels
from divfree._layers.curl import CurlSetUp
from divfree._layers.framework import Framework
from divfree._layers.mass import MassSetUp
from divfree._layers.projection import ProjectionSetUp
from divfree._layers.recipe import FromRecipe
from divfree._layers.residual import ResidualSetUp
from divfree._layers.set_up import SetUp
from divfree._layers.solids import awaits_solid
from divfree._layers.values import ValuesSetUp
from divfree._layout import Layout
from divfree._native.backend import working
from divfree._options import Options, geometry_spec, given, numbers

KINDS: dict[str, type[SetUp]] = {
    "Curl": CurlSetUp,
    "EnforceMass": MassSetUp,
    "EnforceValues": ValuesSetUp,
    "Project": ProjectionSetUp,
    "Residual": ResidualSetUp,
}
KEPT_RESOLUTIONS = 16


def spacing_for(
    length: Any, kind: type[SetUp], layout: Layout, keywords: Mapping[str, Any]
) -> list[float]:
    """The steps, in x, y, z order, of a grid whose box has these lengths."""
    lengths, count = numbers(length, "length"), len(layout.space)
    if len(lengths) not in (1, count) or min(lengths) <= 0:
        raise InputError(f"length={length} does not fit. Give one positive number, or {count}")
    lengths *= count // len(lengths)
    points = layout.extents("".join(sorted(layout.space)))
    # The core counts the steps, for which any spacing will do that keeps the grid inside the box.
    trial = [each / max(1, n) for each, n in zip(lengths, points, strict=True)]
    field_kind, own = kind.reading(layout, keywords)
    geometry = {name: value for name, value in own.items() if name in Options.__annotations__}
    spec = geometry_spec(given({**geometry, "spacing": trial}, Options))
    if awaits_solid(keywords):
        spec.add_solid(False)
    steps = resolve(spec, field_kind, layout).steps
    if steps is None:
        raise InputError(
            "`length` gives the spacing only if it is known where the values sit. Pass location="
            '"nodes" (on the sides) or "centres" (half a cell inside)'
        )
    return [each / n for each, n in zip(lengths, steps, strict=True)]


def set_up(
    kind: type[SetUp], axes: str, keywords: Mapping[str, Any], shapes: Sequence[Shape]
) -> SetUp:
    own = dict(keywords)
    scaling = (own.pop(name, None) for name in ("channels", "scale", "offset"))
    channels = Channels(Layout.parse(axes, shapes), *scaling)
    if "length" in own:
        own["spacing"] = spacing_for(own.pop("length"), kind, channels.layout, own)
    return kind(channels, own)


class Layer(FromRecipe):
    """All that a layer is, apart from its framework. `kind` is the name of its public class."""

    def __init__(self, kind: str, shape: Any, axes: str, keywords: Mapping[str, Any]) -> None:
        self._kind, self._axes = KINDS[kind], axes
        keywords = given(keywords, self._kind.options)
        self._serves_any_resolution = "length" in keywords
        rivals = keywords.keys() & {"spacing", "coords", "face_coords", "points"}
        if self._serves_any_resolution and (rivals or "p" in axes):
            raise InputError(
                "`length` describes a grid of equal steps, along axes x, y or z. Drop it, or else "
                "`spacing`, `coords` and `points`"
            )
        if shape is None and not self._serves_any_resolution:
            raise InputError("the size of the grid is unknown. Give the field's shape, or `length`")
        self._set_up = lru_cache(KEPT_RESOLUTIONS)(partial(set_up, self._kind, axes, keywords))
        self.first = None if shape is None else self._set_up(tuple(shapes_of(shape)))

    def _fitting(self, shapes: Sequence[Shape]) -> SetUp:
        # A traced graph stays good for any length of an axis unless it looks at that.
        layout, free = Layout.parse(self._axes, shapes), self._kind.free
        frame = tuple(
            tuple(1 if a in free else int(n) for a, n in zip(layout.axes, shape, strict=True))
            for shape in shapes
        )
        if self.first is not None:
            try:
                self.first.channels.stored.fitted(frame, free)
            except InputError:
                if not self._serves_any_resolution:
                    self.first.channels.stored.fitted(shapes, free)  # This names the true shapes.
            else:
                return self.first
        return self._set_up(frame)

    def run(self, framework: Framework, method: str, field: Any, *arguments: Any) -> Any:
        parts = field if isinstance(field, tuple) else [field]
        arrays = working(framework, [framework.array(part) for part in parts])
        fitting = self._fitting([tuple(array.shape) for array in arrays])
        return getattr(fitting, method)(framework, arrays, *arguments)
