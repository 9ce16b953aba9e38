"""Whether a density, a flow or both conserve mass."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from divfree import _core
from divfree._arrays import Array, FieldLike, precision, real
from divfree._errors import InputError
from divfree._figures import FrameFigures, Outlet, figure_entries
from divfree._labelled import takes_xarray
from divfree._mass_fields import MassFields, asked_target, given_totals, in_every_frame
from divfree._options import FunctionOptions


@dataclass(frozen=True)
class MassFinding:
    """One measure of error in its worst frame."""

    value: float
    floor: float
    """How large the value could be for exact data that was sampled and stored alike."""
    verdict: str
    sample: int
    frame: int
    floors: Array
    """The floor of every frame, by sample and time."""


@dataclass(frozen=True)
class NegativeValues:
    """How many values of a density are negative, and where the lowest is."""

    count: int
    lowest: float
    place: tuple[float, ...]
    sample: int
    frame: int


@dataclass(frozen=True, kw_only=True)
class MassCheck(FrameFigures):
    """The report of `check_mass`. Arrays are by sample and time, and NaN if not measured."""

    verdict: str
    """One of "pass", "violation" and "cannot judge"."""
    tolerance: float
    findings: Mapping[str, MassFinding]
    """Those of "drift", "budget", "continuity" and "residual" that could be measured."""
    notes: tuple[str, ...]

    drift: Array
    """The relative distance of the total from what it should be."""
    budget: Array
    """The relative change of mass that the flux through the sides does not explain."""
    continuity: Array
    """The norm of ∂ρ/∂t + ∇·(ρu), relative to its terms."""
    net_flux: Array
    residual: Array
    """For a flow alone, the norm of ∇·u relative to its terms."""
    divergence: Array
    """For a flow alone, the largest relative divergence."""

    unreached: int = 0
    """The number of the flow's values that are in no balance."""
    first_nan: tuple[int, int] | None = None
    """The first sample and frame in which the density is not finite."""
    negative: NegativeValues | None = None

    reference: FrameFigures | None = None
    """The figures of the truth, if that was given."""
    error: Mapping[str, Array] = field(default_factory=dict)
    """The relative distances of the "density" and the "flow" from their references."""
    outlets: Mapping[str, Outlet] = field(default_factory=dict)
    wavenumbers: Array | None = None
    """That of each shell of `spectrum`."""


@takes_xarray("density", "velocity", "momentum")
def check_mass(
    density: ArrayLike | None = None,
    *,
    axes: str,
    velocity: FieldLike | None = None,
    momentum: FieldLike | None = None,
    dt: ArrayLike | None = None,
    time: ArrayLike | None = None,
    source: ArrayLike | None = None,
    mass: ArrayLike | None = None,
    reference: FieldLike | None = None,
    reference_flow: FieldLike | None = None,
    tol: float | None = None,
    **geometry: Unpack[FunctionOptions],
) -> MassCheck:
    """Compares each frame's total with its sample's first, with `mass`, or with a `reference`'s.

    A `velocity` or a `momentum` adds the budget and the continuity equation, and needs `dt` or
    `time`. `axes` are then the flow's, and the density lacks c. Of a flow alone, the divergence is
    checked. A `source` adds mass in unit volume and time. NaN is a violation.

    `reference` is the true density, or the truth of a flow alone. The truth of a flow beside a
    density is `reference_flow`.
    """
    if tol is not None and not tol >= 0:
        raise InputError(f"tol={tol} passes nothing. Give 0 or more")
    flow_kind = _core.choose_flow(velocity is not None, momentum is not None)
    target = _core.choose_check_target(
        asked_target(mass), density is not None, reference is not None
    )
    _core.require_matching_references(
        density is not None, flow_kind, reference is not None, reference_flow is not None
    )
    flow = momentum if velocity is None else velocity
    fields = MassFields(density, flow, flow_kind, axes, dt, time, geometry)
    layout = fields.layout
    densities = [] if fields.density is None else [fields.density]
    references, true_flow = [], []
    if reference_flow is not None:
        true_flow = fields.flow_views(reference_flow, "reference_flow")
    if reference is not None and density is None:
        true_flow = fields.flow_views(reference, "reference")
    elif reference is not None:
        truth = real(np.asanyarray(reference), "reference")
        references = [in_every_frame(truth, layout.axes, layout, "reference")]
    if source is not None:
        fields.add_source(source)
    entries = fields.core.check(
        target,
        fields.scalar_view(references[0], "reference") if references else None,
        true_flow,
        None if mass is None or isinstance(mass, str) else given_totals(layout, mass),
        [precision(arrays) for arrays in (densities, fields.flow, references)],
        tol,
    )

    entries |= figure_entries(
        entries.pop("columns"), entries.pop("spectra"), entries["outlets"], layout.frames
    )
    entries |= {key: fields.by_frame(values) for key, values in entries.pop("tables").items()}
    entries["findings"] = {
        key: MassFinding(**finding | {"floors": fields.by_frame(finding["floors"])})
        for key, finding in entries["findings"].items()
    }
    if "negative" in entries:
        entries["negative"] = NegativeValues(**entries["negative"])
    entries["notes"] = (*fields.geometry.notes, *entries["notes"])
    return MassCheck(**entries)
