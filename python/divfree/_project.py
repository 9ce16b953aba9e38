"""The nearest divergence-free field, in one call whose set-up may depend on the values."""

import logging
from collections.abc import Sequence
from typing import Any, Literal, Self, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike

from divfree import _core
from divfree._arrays import Array, Field, FieldLike, arrays_of, real
from divfree._errors import InputError
from divfree._geometry import Geometry
from divfree._labelled import Labelled, takes_xarray
from divfree._layout import Layout
from divfree._options import FunctionOptions, Options, times
from divfree._projection import Projector, optional_arrays
from divfree._reports import ProjectionReport


class ProjectorFor(Projector):
    """A projector for one field, whose values decide its periodic ends and what is spread."""

    def __new__(cls, *args: Any, **keywords: Any) -> Self:
        """This projector is never pickled, so it keeps no copy of its arguments."""
        return object.__new__(cls)

    def __init__(
        self, u: Sequence[Array], held: Sequence[Array], geometry: FunctionOptions, **settings: Any
    ) -> None:
        self._given, self._keywords = (u, held), geometry
        super().__init__([array.shape for array in u], **settings)

    def set_times(self, dt: float | None, time: ArrayLike | None) -> None:
        """A density that changes with time adds its rate of change to the constraint."""
        known = times(self._geometry.layout.extents("t")[0], dt, time)
        if not any((self._counts & (view != view[:, :1])).any() for view in self._densities):
            return
        if known is None:
            raise InputError(
                "the density changes with time, and its rate of change needs the times. Pass `dt` "
                "or `time`"
            )
        self._times = known.tolist()

    def _resolve(self, layout: Layout, keywords: Options) -> Geometry:
        # The geometry's keywords are kept apart, since Projector's `shape` means something else.
        return Geometry(layout, _core.FieldKind.vector, self._keywords, values=self._given[0])

    def _medium(self, values: ArrayLike | None, name: str) -> Array | None:
        if name != "density" or values is None or np.ndim(values) <= len(self._geometry.shape):
            return super()._medium(values, name)
        view = self._view_by_frame(self._geometry.layout, real(values, name), name)
        self._require_positive(view, name)
        self._densities = [view]
        return view[:1, :1] if view.size else None

    def _correction(self, norm: str, spread: str) -> _core.Correction:
        correction = _core.Correction(self._geometry.core, norm, spread)
        if correction.depends_on_data():
            u, held = self._given
            layout = self._layout(u)
            boundary = layout.views(self._held_like(u, held), True) if held else []
            correction.survey(self._geometry.core, layout.views(u, True), boundary)
            logging.getLogger("divfree").info(
                "spreading from walls: %s; from fixed sides: %s", *correction.spread_sides()
            )
        return correction


@overload
def project(
    u: Field,
    *,
    axes: str,
    boundary_values: FieldLike | None = None,
    source: ArrayLike | None = None,
    density: ArrayLike | None = None,
    dt: float | None = None,
    time: ArrayLike | None = None,
    weight: ArrayLike | None = None,
    balance: bool = False,
    solver_tol: float = 1e-10,
    norm: str = "points",
    spread: str | bool = "auto",
    return_report: Literal[False] = False,
    **geometry: Unpack[FunctionOptions],
) -> Field: ...
@overload
def project(
    u: Field,
    *,
    axes: str,
    boundary_values: FieldLike | None = None,
    source: ArrayLike | None = None,
    density: ArrayLike | None = None,
    dt: float | None = None,
    time: ArrayLike | None = None,
    weight: ArrayLike | None = None,
    balance: bool = False,
    solver_tol: float = 1e-10,
    norm: str = "points",
    spread: str | bool = "auto",
    reference: FieldLike | None = None,
    return_report: Literal[True],
    **geometry: Unpack[FunctionOptions],
) -> tuple[Field, ProjectionReport]: ...
@overload
def project(u: Labelled, **keywords: Any) -> Any: ...
@takes_xarray("u")
def project(
    u: Field,
    *,
    axes: str,
    boundary_values: FieldLike | None = None,
    source: ArrayLike | None = None,
    density: ArrayLike | None = None,
    dt: float | None = None,
    time: ArrayLike | None = None,
    weight: ArrayLike | None = None,
    balance: bool = False,
    solver_tol: float = 1e-10,
    norm: str = "points",
    spread: str | bool = "auto",
    reference: FieldLike | None = None,
    return_report: bool = False,
    **geometry: Unpack[FunctionOptions],
) -> Any:
    """The nearest divergence-free field to `u`, laid out as it is.

    `u` is an array with an axis c, or a tuple of components in x, y, z order. `axes` says what each
    axis is, as in "n,t,c,x,y". Keywords are the options of project_divfree: a grid needs `spacing`
    or `coords`, a cloud `points`, a mesh also `cells`, and sides that `bc` does not name are open.

    With `return_report`, the result is (field, report). The report has the figures and the notes of
    project_divfree, and the errors against `reference` if that is given.
    """
    arrays = arrays_of(u, "u")
    held = optional_arrays(boundary_values, "boundary_values")
    projector = ProjectorFor(
        arrays,
        held,
        geometry,
        axes=axes,
        density=density,
        weight=weight,
        balance=balance,
        solver_tol=solver_tol,
        norm=norm,
        spread=spread,
    )
    projector.set_times(dt, time)
    return projector._call(arrays, held, source, reference, return_report)
