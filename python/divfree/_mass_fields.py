"""Arranges a density, its flow and their totals as the core takes them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from divfree import _core
from divfree._arrays import Array, FieldLike, Shape, arrays_of, broadcast, real
from divfree._errors import InputError
from divfree._geometry import Geometry
from divfree._layout import Layout
from divfree._options import FunctionOptions, times


def asked_target(mass: ArrayLike | None) -> _core.MassTarget | None:
    """What the keyword `mass` asks for, if it is given."""
    if not isinstance(mass, str):
        return None if mass is None else _core.MassTarget.given
    if (target := _core.named_target(mass)) is None:
        raise InputError(f'mass={mass!r} is not known. Give totals, "first" or "budget"')
    return target


def target_shape(layout: Layout, shape: Shape) -> Shape:
    """What to reshape totals to, so that they broadcast over samples and times."""
    samples, frames = layout.extents("nt")
    if shape == layout.frames:
        return samples, frames
    if shape == () or ("n" in layout.axes and shape == (samples,)):
        return -1, 1
    raise InputError(
        f"`mass` has the shape {shape}. Give one total, one for each sample, or one for each "
        f"sample and time, {layout.frames}"
    )


def given_totals(layout: Layout, mass: ArrayLike) -> Array:
    """The user's totals as a table of samples and times."""
    totals = real(mass, "mass").astype(np.float64)
    if not np.isfinite(totals).all():
        raise InputError("`mass` is not finite. Give finite totals")
    table = totals.reshape(target_shape(layout, totals.shape))
    return np.broadcast_to(table, layout.extents("nt"))


def scalar_axes(axes: str, shape: Shape) -> str:
    """The axes of a density, which need not have the axis c that its flow has."""
    without_c = axes.replace("c", "")
    return without_c if sum(map(str.isalpha, without_c)) == len(shape) else axes


def require_one_component(layout: Layout) -> None:
    if layout.count != 1:
        raise InputError(f"a density has one component, not {layout.count}. Select it")


def in_every_frame(array: Array, axes: str, field: Layout, name: str) -> Array:
    """Repeats, without a copy, an array that has one sample or time, or neither axis."""
    letters = [letter for letter in axes if letter.isalpha()]
    frame_axes = [place for place, letter in enumerate(letters) if letter in "nt"]
    shaped = array
    if array.ndim == len(letters) - len(frame_axes):
        shaped = np.expand_dims(array, frame_axes)
    try:
        shape = [
            field.extents(letter)[0] if letter in "nt" else extent
            for letter, extent in zip(letters, shaped.shape, strict=True)
        ]
        return np.broadcast_to(shaped, shape)
    except ValueError:
        raise InputError(
            f"`{name}` has the shape {array.shape}. Give it the axes {','.join(letters)}, with the "
            "field's samples and times, or with one that serves them all"
        ) from None


class MassFields:
    """A density, a flow or both, with their geometry and times.

    `layout` is the density's, or else the flow's.
    """

    def __init__(
        self,
        density: ArrayLike | None,
        flow: FieldLike | None,
        flow_kind: _core.FlowKind,
        axes: str,
        dt: ArrayLike | None,
        time: ArrayLike | None,
        keywords: FunctionOptions,
    ) -> None:
        self.density = None if density is None else real(density, "density")
        self.flow = [] if flow is None else arrays_of(flow, flow_kind.name)
        self.flow_axes = flow_axes = axes.replace("c", "") if isinstance(flow, tuple) else axes
        if self.density is not None:
            shape = self.density.shape
            layout = Layout.parse(scalar_axes(axes, shape) if self.flow else axes, [shape])
            require_one_component(layout)
            self.flow = [in_every_frame(u, flow_axes, layout, flow_kind.name) for u in self.flow]
        elif flow is not None:
            layout = Layout.parse(flow_axes, [u.shape for u in self.flow])
        else:
            raise InputError("there is nothing to check. Give `density`, `velocity` or `momentum`")

        # Only the shapes of a flow tell which faces of a staggered grid are stored.
        shapes = [u.shape for u in self.flow]
        self.geometry = Geometry(
            Layout.parse(flow_axes, shapes) if self.flow else layout,
            _core.FieldKind.vector if self.flow else _core.FieldKind.scalar,
            keywords,
            values=self.flow or None,
            is_companion=self.density is not None,
            allows_fixed_mask_edge=True,
        )
        self.layout = self.geometry.arranged(layout)
        if self.density is not None:
            self.require_scalar_shape(self.density, "density")
            self.geometry.survey([self.density], self.layout, _core.FieldKind.scalar)
        self.density_view = (
            None if self.density is None else self.scalar_view(self.density, "density")
        )
        instants = times(layout.extents("t")[0], dt, time)
        self.core = _core.MassArrays(
            self.geometry.core,
            self.density_view,
            self.geometry.layout.views(self.flow, True) if self.flow else [],
            flow_kind,
            None if instants is None else instants.tolist(),
        )

    def require_scalar_shape(self, array: Array, name: str) -> None:
        found = self.layout.extents(self.layout.space, array.shape)
        if found != self.geometry.shape:
            raise InputError(
                f"`{name}` has the shape {found} in space. Give it one value for each node or "
                f"cell, {self.geometry.shape}"
            )

    def scalar_view(self, array: Array, name: str) -> Array:
        """The core's view of the density, or of an array like it."""
        self.require_scalar_shape(array, name)
        return self.layout.views([array])[0]

    def add_source(self, source: ArrayLike) -> None:
        """It broadcasts against a scalar at the nodes or cells of every frame."""
        scalars = self.layout
        if self.density is None:
            scalars = scalars.holding_inside([self.geometry.shape], apart=True)
        values = broadcast(real(source, "source"), scalars.shapes[0], "source")
        self.core.add_source(scalars.views([values])[0])

    def flow_views(self, flow: FieldLike, name: str) -> list[Array]:
        """The core's views of another flow, which is laid out like the first."""
        arrays = [
            in_every_frame(u, self.flow_axes, self.layout, name) for u in arrays_of(flow, name)
        ]
        found, wanted = ([u.shape for u in field] for field in (arrays, self.flow))
        if found != wanted:
            raise InputError(f"`{name}` has the shapes {found}. Give it the flow's, {wanted}")
        return self.geometry.layout.views(arrays, True)

    def by_frame(self, values: Sequence[float]) -> Array:
        """The core's list of one number for each frame, as an array by sample and time."""
        return np.reshape(values, self.layout.frames)
