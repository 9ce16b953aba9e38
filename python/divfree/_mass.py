"""Giving a density the right total."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Unpack, cast, overload

import numpy as np
from numpy.typing import ArrayLike

from divfree import _core
from divfree._arrays import Array, FieldLike, real, result_type, stored_like
from divfree._errors import InputError, warn
from divfree._halo import fill_halo
from divfree._labelled import Labelled, takes_xarray
from divfree._layout import Layout
from divfree._mass_fields import MassFields, asked_target, given_totals
from divfree._options import FunctionOptions, choice


class MassCheck(NamedTuple):
    """Only for pickles, which look here for what `check_mass` returned in release 0.1.0."""

    mass: Array
    drift: Array
    verdict: str


@dataclass(frozen=True)
class MassRepair:
    """The report of `enforce_mass`. Arrays are by sample and time."""

    target: Array
    mass_before: Array
    mass_after: Array
    drift_before: Array
    """The distance of the total from the target, relative to it."""
    drift_after: Array
    spilled: Array
    """The share of the correction that went to values at a bound."""
    change: float
    """‖v − u‖ / ‖u‖ over all frames."""
    at_bounds: int
    off_bounds: int
    """The number of values that were at or beyond a bound, and have moved inward."""
    notes: tuple[str, ...]


class RepairOptions(FunctionOptions, total=False):
    mass: ArrayLike | None
    velocity: FieldLike | None
    momentum: FieldLike | None
    dt: ArrayLike | None
    time: ArrayLike | None
    min: float | None
    max: float | None
    method: str


def repair_settings(
    low: float | None, high: float | None, method: str, is_float32: bool
) -> _core.RepairSettings:
    """`is_float32` says whether the result will be stored so, and must keep its bounds in that."""
    low, high = (None if bound is None else float(bound) for bound in (low, high))
    return _core.RepairSettings(low, high, choice(method, "method", _core.MASS_METHODS), is_float32)


def require_time_axis(layout: Layout) -> None:
    if "t" not in layout.axes:
        raise InputError(
            "the target is the total at the first time, and the field has no axis t. Name one in "
            "`axes`, or give `mass`"
        )


@overload
def enforce_mass(
    density: ArrayLike,
    *,
    axes: str,
    return_report: Literal[False] = False,
    **options: Unpack[RepairOptions],
) -> Array: ...
@overload
def enforce_mass(
    density: ArrayLike, *, axes: str, return_report: Literal[True], **options: Unpack[RepairOptions]
) -> tuple[Array, MassRepair]: ...
@overload
def enforce_mass(density: Labelled, **keywords: Any) -> Any: ...
@takes_xarray("density")
def enforce_mass(
    density: ArrayLike,
    *,
    axes: str,
    mass: ArrayLike | None = None,
    velocity: FieldLike | None = None,
    momentum: FieldLike | None = None,
    dt: ArrayLike | None = None,
    time: ArrayLike | None = None,
    min: float | None = None,
    max: float | None = None,
    method: str = "interior",
    return_report: bool = False,
    **geometry: Unpack[FunctionOptions],
) -> Array | tuple[Array, MassRepair]:
    """The density with the right total, within the bounds.

    `mass` is one total, one for each sample, or one for each sample and time. "first", the default,
    is the total of each sample's first frame. "budget" is that less the outflow since; it is the
    default with a `velocity` or a `momentum`, and needs `dt` or `time`.

    The method "nearest" gives clip(ρ + λ), and "scale" clip(s ρ). "interior" is "nearest", but
    leaves values at a bound alone while others can move, and warns if it cannot.
    """
    rho = real(density, "density")
    flow_kind = _core.choose_flow(velocity is not None, momentum is not None)
    target = _core.choose_repair_target(asked_target(mass), True, flow_kind)
    settings = repair_settings(min, max, method, result_type([rho]) == np.float32)
    flow = momentum if velocity is None else velocity
    fields = MassFields(rho, flow, flow_kind, axes, dt, time, geometry)
    layout = fields.layout
    if mass is not None and target == _core.MassTarget.given:
        targets = given_totals(layout, mass)
    else:
        require_time_axis(layout)
        targets = np.empty(layout.extents("nt"))
        fields.core.write_targets(settings, targets)

    result = layout.empty()
    entries = settings.repair(
        cast(Array, fields.density_view),
        fields.geometry.core,
        targets,
        layout.views(result)[0],
        return_report,
    )
    fill_halo(fields.geometry.arranged(layout), result, [rho])
    repaired = stored_like(result, [rho])[0]
    for note in entries["notes"]:
        warn(note)
    entries["notes"] = (*fields.geometry.notes, *entries["notes"])
    if not return_report:
        return repaired
    entries |= {key: fields.by_frame(values) for key, values in entries.pop("tables").items()}
    return repaired, MassRepair(**entries)
