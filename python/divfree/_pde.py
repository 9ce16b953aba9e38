"""How well a field obeys a differential equation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from divfree import _core
from divfree._arrays import Array, FieldLike, arrays_of, broadcast, precision, real
from divfree._errors import InputError
from divfree._geometry import Geometry
from divfree._labelled import takes_xarray
from divfree._layout import Layout
from divfree._options import FunctionOptions, refuse_scheme, times
from divfree._values import Expressions, listed


@dataclass(frozen=True)
class PdeError:
    """How a field fares against one equation or condition.

    `value` and `floor` are relative, and are those of the worst frame, which `where` names. `rms`
    and `max` are in the field's units, over all frames.
    """

    verdict: str
    value: float
    floor: float
    where: str
    rms: float
    max: float


@dataclass(frozen=True)
class PdeCheck:
    """The figures of the program check_pde. A condition that was not given is None.

    `verdict` is "pass", "violation" or "cannot judge". `residuals` has an entry for each of the
    `equations`, and `residual` is that of the worst equation in each frame. `frames` has arrays by
    sample and time, under keys such as "residual.value", "residuals.2.floor" and "boundary.value".
    """

    verdict: str
    residual: PdeError | None
    residuals: tuple[PdeError, ...]
    initial: PdeError | None
    boundary: PdeError | None
    reference: PdeError | None
    neumann: PdeError | None
    trivial: bool
    amplitude: tuple[float, ...]
    coverage: float
    tolerance: float
    components: tuple[str, ...]
    equations: tuple[str, ...]
    frames: dict[str, Array] = field(repr=False)
    notes: tuple[str, ...]


def report_of(check: _core.PdeCheck, layout: Layout, notes: Sequence[str]) -> PdeCheck:
    names, found = check.frame_names, check.assessment
    # Only some of the times may have been checked.
    shape = layout.extents("n") * ("n" in layout.axes) + (-1,) * ("t" in layout.axes)
    frames: dict[str, Array] = {}

    def error(key: str, outcome: _core.PdeOutcome) -> PdeError:
        values, floors, worst = outcome.values, outcome.floors, outcome.worst_frame
        frames[f"{key}.value"] = np.reshape(values, shape)
        frames[f"{key}.floor"] = np.reshape(floors, shape)
        return PdeError(
            verdict=outcome.verdict,
            value=values[worst],
            floor=floors[worst],
            where=names[worst],
            rms=outcome.rms,
            max=outcome.largest,
        )

    initial, boundary, reference, neumann = found.conditions
    return PdeCheck(
        verdict=found.verdict,
        residual=error("residual", found.residual) if found.equations else None,
        residuals=tuple(error(f"residuals.{e}", one) for e, one in enumerate(found.equations, 1)),
        initial=None if initial is None else error("initial", initial),
        boundary=None if boundary is None else error("boundary", boundary),
        reference=None if reference is None else error("reference", reference),
        neumann=None if neumann is None else error("neumann", neumann),
        trivial=found.is_trivial,
        amplitude=tuple(found.amplitudes),
        coverage=found.coverage,
        tolerance=found.tolerance,
        components=tuple(check.components),
        equations=tuple(check.equations),
        frames=frames,
        notes=(*notes, *check.notes),
    )


def typed(values: FieldLike, name: str, layout: Layout) -> tuple[list[Array], list[float | None]]:
    """The components, broadcast to the layout, and the precision that each was stored in."""
    parts = values if isinstance(values, tuple) else (values,)
    if len(parts) != len(layout.shapes):
        raise InputError(f"`{name}` is not laid out like the field. Give it alike")
    arrays: list[Array] = []
    precisions: list[float | None] = []
    for part, shape in zip(parts, layout.shapes, strict=True):
        given = np.asanyarray(part)
        arrays.append(broadcast(real(given, name), shape, name))
        stored = precision([given]) if given.dtype.kind == "f" else None
        precisions += [stored] * layout.extents("c")[0]
    return layout.views(arrays), precisions


def precision_of(*values: Any) -> float:
    """The coarsest precision among these arrays. Whatever is not an array of floats is exact."""
    floats = [array for array in map(np.asarray, values) if array.dtype.kind == "f"]
    return precision([np.zeros(0), *floats])


@takes_xarray("u")
def check_pde(
    u: FieldLike,
    *,
    axes: str,
    equation: str | Sequence[str] | None = None,
    param: Mapping[str, float] | str | None = None,
    initial: Expressions | None = None,
    boundary: Expressions | None = None,
    neumann: Expressions | None = None,
    forcing: Mapping[str, ArrayLike] | ArrayLike | None = None,
    reference: FieldLike | None = None,
    components: Sequence[str] | None = None,
    dt: float | None = None,
    time: ArrayLike | None = None,
    frames: str | None = None,
    tol: float | None = None,
    **geometry: Unpack[FunctionOptions],
) -> PdeCheck:
    """Measures how well a field obeys equations, initial and boundary values, and data.

    An equation is an expression such as "u_t = alpha*u_xx", or one of the presets heat, advection,
    burgers, continuity and navier-stokes. `components` gives the components names of their own, as
    datasets do for the program. `reference` broadcasts against the field, and has NaN where there
    is no data. `frames` picks the times to judge, as in "5:". A value that counts and is not finite
    is a violation, and raises nothing.

    Without an equation, only the conditions are checked, and the report has no `residual`.
    `neumann` prescribes the derivative along the outward normal, and may use nx, ny and nz.
    `forcing` maps names, which the equations use, to arrays that broadcast against a scalar at the
    nodes or cells. An array alone is called f.
    """
    refuse_scheme(geometry, "check_pde has differences of its own")
    arrays = arrays_of(u, "u")
    layout = Layout.parse(axes, [array.shape for array in arrays])
    if 0 in layout.frames or layout.count == 0:
        raise InputError("the field is empty, so there is nothing to check. Give some frames")
    names = [""] * layout.count if components is None else listed(components).split(",")
    if len(names) != layout.count:
        raise InputError(
            f"`components` has {len(names)} names, and the field {layout.count} components. Give "
            "one for each"
        )
    spec = _core.PdeSpec()
    spec.equation, spec.initial, spec.boundary = map(listed, (equation, initial, boundary))
    spec.parameters = (
        _core.parse_parameters(param)
        if isinstance(param, str)
        else {name: float(value) for name, value in (param or {}).items()}
    )
    spec.neumann = listed(neumann)
    named = {} if forcing is None else forcing
    forcings = named if isinstance(named, Mapping) else {"f": named}
    spec.forcings = list(forcings)
    spec.has_reference = reference is not None
    spec.tolerance = tol

    place = Geometry(
        layout, _core.FieldKind.any, geometry, values=arrays, allows_fixed_mask_edge=True
    )
    instants = times(layout.extents("t")[0], dt, time)
    lines = geometry.get("coords")
    views, precisions = typed(u, "u", place.layout)
    for values in forcings.values():
        view, stored = typed(np.asanyarray(values), "forcing", place.layout.holding([place.shape]))
        views, precisions = views + view, precisions + stored
    data = ([], []) if reference is None else typed(reference, "reference", place.layout)
    check = _core.check_pde(
        place.core,
        spec,
        _core.TypedField(views, precisions),
        _core.TypedField(*data),
        [name.strip() for name in names],
        [] if instants is None else instants.tolist(),
        frames or "",
        precision_of(geometry.get("points"), *(() if lines is None else lines)),
        precision_of(time),
    )
    return report_of(check, layout, place.notes)
