"""Where a field's values sit. The core decides that from the keywords and the field's shapes."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from divfree import _core
from divfree._arrays import Array, Shape, double, precision, real
from divfree._errors import InputError, warn
from divfree._layout import Layout
from divfree._options import FunctionOptions, geometry_spec, given


def resolve(spec: _core.GeometrySpec, kind: _core.FieldKind, layout: Layout) -> _core.Resolution:
    shapes = [(*shape, 1, 1)[:3] for shape in layout.component_shapes()]
    labels = [layout.label(place) for place in range(layout.count)]
    return _core.resolve(spec, kind, layout.space, shapes, labels)


class Geometry:
    """A field's grid or mesh, with its obstacles.

    `kind` says what the field is taken for. If its `values` are given, they are surveyed as the
    programs survey them. A flow that `is_companion` to a density lets that decide the ends.

    `core` is the core's geometry, and `layout` arranges the field's arrays for it. `shape` is that
    of the spatial axes of a scalar. `notes` holds all the advice that the programs would give,
    and `advice` the part of it that comes from the geometry alone.
    """

    def __init__(
        self,
        layout: Layout,
        kind: _core.FieldKind,
        keywords: Mapping[str, Any],
        *,
        values: Sequence[Array] | None = None,
        is_companion: bool = False,
        allows_fixed_mask_edge: bool = False,
    ) -> None:
        options = given(keywords, FunctionOptions)
        self._spec = geometry_spec(options)
        self._spec.allows_fixed_mask_edge = allows_fixed_mask_edge
        shapes = layout.component_shapes()
        self._resolution = found = resolve(self._spec, kind, layout)
        self.dimension = len(found.xyz_order)
        self.layout = replace(self.arranged(layout), third=found.third_component)
        # On faces, a component may have one more value along its own axis than there are cells.
        own = [shape for place, shape in enumerate(shapes) if place != found.third_component]
        self.shape: Shape = tuple(map(min, zip(*own, strict=True)))
        if found.halo is not None and not found.unflattened:
            self.shape = tuple(found.halo.around(found.scalar_shape)[: self.dimension])
        self.advice = tuple(found.advice)
        self.notes = self.advice

        solid = "solid_distance" if "solid_distance" in options else "solid"
        self._obstacles = [
            self.layout.spatial_view(self.scalar(options[name], name)) if name in options else None
            for name in ("mask", solid)
        ]
        self.core = _core.Geometry.of(found, *self._obstacles)
        if options.keys() & {"mask", solid} and not self.volumes().any():
            raise InputError("`mask` and `solid` leave no value that counts. Check their sense")
        if found.third_component is not None and not found.third_may_vary:
            self._require_zero_third(values)
        if values is not None and is_companion:
            self._require_no_halo(values)
        elif values is not None:
            self.survey(values, self.layout, kind)

    def arranged(self, layout: Layout) -> Layout:
        """The layout of another field on the same points, ready to give the core its views."""
        found = self._resolution
        is_reversed = dict(zip(found.space, found.reversed, strict=False))
        xyz_order, lattice = found.xyz_order, found.unflattened or ()
        return replace(
            layout,
            lattice=tuple(zip(found.space, lattice, strict=False)),
            descending="".join(letter for letter in is_reversed if is_reversed[letter]),
            places=tuple(map(xyz_order.index, range(len(xyz_order)))),
            halo=found.halo,
        )

    def _require_zero_third(self, values: Sequence[Array] | None) -> None:
        if values is None:
            raise InputError(
                "the field has 3 components in 2-D. Select the two that point along its axes, or "
                "check `axes`"
            )
        if 0 not in self.layout.frames:
            *others, third = self._last_frame(values)
            label = self.layout.label(self.layout.third or 0)
            _core.require_zero_third(third, others, precision(values), label)

    def _require_no_halo(self, values: Sequence[Array]) -> None:
        if 0 not in self.layout.frames and self.has_side("periodic"):
            components = self._last_frame(values)[: self.dimension]
            _core.require_no_halo(self._resolution, components, precision(values))

    def _last_frame(self, vector: Sequence[Array]) -> list[Array]:
        return [double(view[-1:, -1:]) for view in self.layout.stored_views(vector, True)]

    def survey(self, values: Sequence[Array], layout: Layout, kind: _core.FieldKind) -> None:
        """Lets a few frames decide whether periodic axes repeat their ends.

        It warns if the values contradict the sides, or fit another reading much better.
        """
        is_vector = self._resolution.is_vector and kind != _core.FieldKind.scalar
        components = layout.stored_views(values, is_vector)[: self.dimension if is_vector else None]
        samples, times = layout.extents("nt")
        survey = _core.Survey.of(self._resolution, kind, precision(values), samples * times)
        while (number := survey.next_frame()) is not None:
            n, t = divmod(number, times)
            survey.add(self.core, [double(view[n : n + 1, t : t + 1]) for view in components])
        findings = survey.conclude(self._resolution, self._spec, layout.axes)
        if findings.has_repeated_end:
            self.core = _core.Geometry.of(self._resolution, *self._obstacles)
            self.layout = replace(self.layout, halo=self._resolution.halo)
        self.notes += tuple(findings.notes)
        for note in findings.notes:
            if note in findings.warnings:
                warn(note)
            else:
                logging.getLogger("divfree").info(note)

    def scalar(self, values: Any, name: str) -> Array:
        """Checks that the keyword `name` has one value for each node or cell, and returns them."""
        array = real(values, name)
        if array.shape != self.shape:
            raise InputError(
                f"`{name}` has the shape {array.shape}. Give it that of the spatial axes "
                f"{','.join(self.layout.space)}, {self.shape}"
            )
        return array

    def volumes(self) -> Array:
        """The volume that each node or cell stands for. It is 0 where values do not count."""
        volumes = np.zeros(self.shape)
        self.core.volumes(self.layout.spatial_view(volumes))
        return volumes

    def has_side(self, kind: str) -> bool:
        """Whether any part of the outer boundary is of this kind, such as "fixed"."""
        return self.core.has_side(kind)
