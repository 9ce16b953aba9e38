"""Exact boundary values, initial values, periodic ends and symmetries."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike

from divfree import _core
from divfree._arrays import (
    Array,
    Field,
    Shape,
    arrays_of,
    packed,
    require_finite,
    result_type,
    stored_like,
)
from divfree._geometry import Geometry
from divfree._halo import fill_halo
from divfree._labelled import Labelled, takes_xarray
from divfree._layout import Layout
from divfree._options import FunctionOptions, times

# One expression in x, y, z and t for all components, or one for each: in a list, or with commas.
Expressions: TypeAlias = str | float | Sequence[str | float]


def listed(entries: Expressions | None) -> str:
    """The comma-separated text that the core takes, which is empty for None."""
    if entries is None or isinstance(entries, str):
        return entries or ""
    return ",".join(map(str, entries)) if isinstance(entries, Sequence) else str(entries)


@dataclass(frozen=True)
class ConditionErrors:
    """The largest absolute error of a condition, and the place where the result misses it."""

    before: float
    after: float
    contradiction: tuple[float, ...] | None


@dataclass(frozen=True)
class ValuesReport:
    """The figures of the program enforce_values. A condition that was not asked for is None.

    `frames` has arrays by sample and time, under keys such as "change" and "boundary.before".
    """

    exact: bool
    change: float
    largest_change: float
    initial: ConditionErrors | None
    symmetry: ConditionErrors | None
    boundary: ConditionErrors | None
    periodic: ConditionErrors | None
    neumann: ConditionErrors | None
    frames: dict[str, Array] = field(repr=False)
    notes: tuple[str, ...]


def report_of(summary: _core.ValueSummary, shape: Shape, notes: Sequence[str]) -> ValuesReport:
    frames: dict[str, Array] = {"change": np.reshape(summary.changes, shape)}

    def errors(name: str, condition: _core.ConditionSummary | None) -> ConditionErrors | None:
        if condition is None:
            return None
        frames[f"{name}.before"] = np.reshape(condition.before, shape)
        frames[f"{name}.after"] = np.reshape(condition.after, shape)
        place = condition.contradiction
        return ConditionErrors(
            before=max(condition.before, default=0),
            after=max(condition.after, default=0),
            contradiction=None if place is None else tuple(place),
        )

    initial, symmetry, boundary, periodic, neumann = summary.conditions
    return ValuesReport(
        exact=summary.is_exact,
        change=summary.change,
        largest_change=summary.largest_change,
        initial=errors("initial", initial),
        symmetry=errors("symmetry", symmetry),
        boundary=errors("boundary", boundary),
        periodic=errors("periodic", periodic),
        neumann=errors("neumann", neumann),
        frames=frames,
        notes=(*notes, *summary.notes),
    )


class Enforcer:
    """The core's enforcer, set up for fields of one layout."""

    def __init__(
        self,
        layout: Layout,
        keywords: Mapping[str, Any],
        *,
        boundary: Expressions | None,
        initial: Expressions | None,
        dt: ArrayLike | None,
        time: ArrayLike | None,
        blend: float | None,
        blend_time: float | None,
        neumann: Expressions | None = None,
        symmetry: str | Sequence[str] | None = None,
        scalars: bool = False,
        values: Sequence[Array] | None = None,
    ) -> None:
        spec = _core.ValueSpec()
        spec.boundary, spec.initial = listed(boundary), listed(initial)
        spec.neumann = listed(neumann)
        spec.symmetry, spec.scalars = listed(symmetry), bool(scalars)
        if blend is not None:
            spec.blend = blend
        if blend_time is not None:
            spec.blend_time = blend_time
        geometry = Geometry(
            layout, _core.FieldKind.any, keywords, values=values, allows_fixed_mask_edge=True
        )
        self.layout, self.notes = geometry.layout, geometry.notes
        (count,) = layout.extents("t")
        known = times(count, dt, time)
        instants = np.arange(count, dtype=float) if known is None else known
        self.core = _core.Values(
            geometry.core,
            spec,
            layout.count,
            "t" in layout.axes,
            known is not None,
            instants.tolist(),
        )

    def require_finite(self, u: Sequence[Array]) -> None:
        """Refuses NaN and infinity where values count."""
        if all(np.isfinite(array).all() for array in u):
            return
        one_frame = self.layout.with_frames(1, 1)
        marks = [np.zeros(shape) for shape in one_frame.shapes]
        self.core.write_marks(one_frame.views(marks))
        require_finite([np.where(m == 0, array, 0) for m, array in zip(marks, u, strict=True)], "u")


@overload
def enforce_values(
    u: Field,
    *,
    axes: str,
    boundary: Expressions | None = None,
    neumann: Expressions | None = None,
    initial: Expressions | None = None,
    symmetry: str | Sequence[str] | None = None,
    scalars: bool = False,
    dt: float | None = None,
    time: ArrayLike | None = None,
    blend: float | None = None,
    blend_time: float | None = None,
    return_report: Literal[False] = False,
    **geometry: Unpack[FunctionOptions],
) -> Field: ...
@overload
def enforce_values(
    u: Field,
    *,
    axes: str,
    boundary: Expressions | None = None,
    neumann: Expressions | None = None,
    initial: Expressions | None = None,
    symmetry: str | Sequence[str] | None = None,
    scalars: bool = False,
    dt: float | None = None,
    time: ArrayLike | None = None,
    blend: float | None = None,
    blend_time: float | None = None,
    return_report: Literal[True],
    **geometry: Unpack[FunctionOptions],
) -> tuple[Field, ValuesReport]: ...
@overload
def enforce_values(u: Labelled, **keywords: Any) -> Any: ...
@takes_xarray("u")
def enforce_values(
    u: Field,
    *,
    axes: str,
    boundary: Expressions | None = None,
    neumann: Expressions | None = None,
    initial: Expressions | None = None,
    symmetry: str | Sequence[str] | None = None,
    scalars: bool = False,
    dt: float | None = None,
    time: ArrayLike | None = None,
    blend: float | None = None,
    blend_time: float | None = None,
    return_report: bool = False,
    **geometry: Unpack[FunctionOptions],
) -> Any:
    """Makes boundary and initial values, periodic ends and symmetries exact, by a smooth blend.

    `boundary` and `initial` are expressions in x, y, z and t: one, or one for each component.
    `neumann` gives the derivative along the outward normal likewise, and may use nx, ny and nz.
    `symmetry` lists mirrors and exchanges, as in "x,y=odd" or "xy". Values outside a mask or in a
    solid pass through. With `return_report`, the result is the field and a `ValuesReport`.
    """
    arrays = arrays_of(u, "u")
    enforcer = Enforcer(
        Layout.parse(axes, [array.shape for array in arrays]),
        geometry,
        boundary=boundary,
        neumann=neumann,
        initial=initial,
        dt=dt,
        time=time,
        blend=blend,
        blend_time=blend_time,
        symmetry=symmetry,
        scalars=scalars,
        values=arrays,
    )
    enforcer.require_finite(arrays)
    layout = enforcer.layout
    v = layout.empty()
    if not return_report:
        enforcer.core.apply(layout.views(arrays), layout.views(v))
        fill_halo(layout, v, arrays)
        return packed(stored_like(v, arrays))
    in_float32 = result_type(arrays) is np.float32
    summary = enforcer.core.apply_and_measure(layout.views(arrays), layout.views(v), in_float32)
    fill_halo(layout, v, arrays)
    return packed(stored_like(v, arrays)), report_of(summary, layout.frames, enforcer.notes)
