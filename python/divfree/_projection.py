"""A projection that is set up once, for any number of fields."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal, Unpack, cast, overload

import numpy as np
from numpy.typing import ArrayLike

from divfree import _core
from divfree._arrays import (
    Array,
    Field,
    FieldLike,
    FieldShape,
    arrays_of,
    broadcast,
    packed,
    precision,
    real,
    result_type,
    shapes_of,
    stored_like,
)
from divfree._errors import InputError, warn
from divfree._geometry import Geometry
from divfree._halo import fill_halo, fold_halo
from divfree._layout import Layout
from divfree._options import Options
from divfree._rebuilt import Rebuilt
from divfree._reports import ProjectionReport, make_report


def spread_text(spread: str | bool) -> str:
    if isinstance(spread, bool | np.bool_):
        return "on" if spread else "off"
    return str(spread)


def optional_arrays(field: FieldLike | None, name: str) -> list[Array]:
    return [] if field is None else arrays_of(field, name)


def laid_out_like(u: Sequence[Array], other: Sequence[Array], name: str) -> list[Array]:
    """The arrays of another field, if there is one, broadcast against those of `u`."""
    if len(other) not in (0, len(u)):
        raise InputError(f"`{name}` is not laid out like the field. Give it alike")
    return [broadcast(b, a.shape, name) for b, a in zip(other, u, strict=False)]


class Projector(Rebuilt):
    """Sets the projection up once, for any number of fields of one geometry.

    `shape` is that of a field, or a tuple with that of each component; the numbers of samples and
    times may differ from call to call. The ends of a periodic axis are distinct points unless
    `endpoint` says otherwise, and a mismatch in held values is spread unless `spread` is "off".
    Other keywords are as for `project`.
    """

    _densities: Sequence[Array] = ()
    """The core's view of a density that differs between frames, which only `project` takes."""
    _times: Sequence[float] = ()
    """The times of the frames, if that density changes with them."""

    def __init__(
        self,
        shape: FieldShape,
        *,
        axes: str,
        density: ArrayLike | None = None,
        weight: ArrayLike | None = None,
        balance: bool = False,
        solver_tol: float = 1e-10,
        norm: str = "points",
        spread: str | bool = "on",
        **geometry: Unpack[Options],
    ) -> None:
        if not 1e-15 <= solver_tol < np.inf:
            raise InputError(f"solver_tol={solver_tol} cannot be met. Give 1e-15 or more")
        self._geometry = self._resolve(Layout.parse(axes, shapes_of(shape)), geometry)
        if self._geometry.dimension < 2:
            raise InputError("a projection needs 2 or 3 axes of space. Check `axes`")
        for advice in self._geometry.advice:
            warn(advice)
        self._balance = bool(balance)
        self._rounding = 0 if density is None else precision([real(density, "density")])
        self._settings = (
            self._correction(norm, spread_text(spread)),
            solver_tol,
            self._medium(density, "density"),
            self._medium(weight, "weight"),
        )
        self._core = _core.Projector(self._geometry.core, *self._settings, False)

    def _resolve(self, layout: Layout, keywords: Options) -> Geometry:
        return Geometry(layout, _core.FieldKind.vector, keywords)

    def _correction(self, norm: str, spread: str) -> _core.Correction:
        if spread == "auto":
            raise InputError(
                'spread="auto" looks at the values, and a projector is one linear map for all of '
                'them. Pass "on" or "off", or call divfree.project'
            )
        return _core.Correction(self._geometry.core, norm, spread)

    def _medium(self, values: ArrayLike | None, name: str) -> Array | None:
        if values is None:
            return None
        view = self._geometry.layout.spatial_view(self._geometry.scalar(values, name).copy())
        self._require_positive(view, name)
        return view

    def _require_positive(self, view: Array, name: str) -> None:
        if (self._counts & ~((view > 0) & (view < np.inf))).any():
            raise InputError(f"`{name}` must be positive and finite wherever values count")

    def _view_by_frame(self, layout: Layout, values: Array, name: str) -> Array:
        """The core's view of a scalar that broadcasts against a field without its axis c."""
        scalars = layout.holding([self._geometry.shape], apart=True)
        return scalars.views([broadcast(values, scalars.shapes[0], name)])[0]

    @cached_property
    def _core_with_source(self) -> _core.Projector:
        return _core.Projector(self._geometry.core, *self._settings, True)

    def _core_for(self, source: ArrayLike | None) -> _core.Projector:
        """The rate of change of a density is a source too."""
        return self._core_with_source if source is not None or self._times else self._core

    @cached_property
    def _counts(self) -> Array:
        """The core's view of whether each node or cell is part of the problem."""
        return self._geometry.layout.spatial_view(self._geometry.volumes()) > 0

    def _layout(self, arrays: Sequence[Array]) -> Layout:
        return self._geometry.layout.fitted([array.shape for array in arrays])

    @overload
    def __call__(
        self,
        u: Field,
        boundary_values: FieldLike | None = None,
        source: ArrayLike | None = None,
        *,
        return_report: Literal[False] = False,
    ) -> Field: ...
    @overload
    def __call__(
        self,
        u: Field,
        boundary_values: FieldLike | None = None,
        source: ArrayLike | None = None,
        *,
        reference: FieldLike | None = None,
        return_report: Literal[True],
    ) -> tuple[Field, ProjectionReport]: ...
    def __call__(
        self,
        u: Field,
        boundary_values: FieldLike | None = None,
        source: ArrayLike | None = None,
        *,
        reference: FieldLike | None = None,
        return_report: bool = False,
    ) -> Any:
        """The nearest field to `u` whose divergence is 0, or `source`.

        With `return_report`, the result is (field, report). The report has the errors against
        `reference`, if that is given.
        """
        held = optional_arrays(boundary_values, "boundary_values")
        return self._call(arrays_of(u, "u"), held, source, reference, return_report)

    def _call(
        self,
        u: Sequence[Array],
        held: Sequence[Array],
        source: ArrayLike | None,
        reference: FieldLike | None,
        return_report: bool,
    ) -> Any:
        if not return_report:
            if reference is not None:
                raise InputError("`reference` only adds to the report. Pass return_report=True")
            return packed(self._project(u, held, self._balance, source))
        layout = self._layout(u)
        truth = laid_out_like(u, optional_arrays(reference, "reference"), "reference")
        core = self._core_for(source)
        v = layout.empty()
        data = core.project_and_report(
            layout.views(u, True),
            layout.views(v, True),
            self._companions(u, held, self._balance, source),
            layout.views(truth, True) if truth else [],
            result_type(u) == np.float32,
        )
        fill_halo(layout, v, u, True)
        report = make_report(ProjectionReport, data, layout.frames, self._geometry.notes)
        return packed(stored_like(v, u)), report

    def _require_fixed_side(self) -> None:
        if not self._geometry.has_side("fixed"):
            raise InputError(
                "`boundary_values` applies to fixed sides, and there is none. Name them, as in "
                'bc="x-=fixed"'
            )

    def _held_like(self, u: Sequence[Array], held: Sequence[Array]) -> list[Array]:
        if held:
            self._require_fixed_side()
        return laid_out_like(u, held, "boundary_values")

    def _companions(
        self, u: Sequence[Array], held: Sequence[Array], balance: bool, source: ArrayLike | None
    ) -> _core.Companions:
        layout = self._layout(u)
        held = self._held_like(u, held)
        sources, source_precision = [], 0.0
        if source is not None:
            values = real(source, "source")
            sources = [np.where(self._counts, self._view_by_frame(layout, values, "source"), 0)]
            if not np.isfinite(sources[0]).all():
                raise InputError("`source` is not finite where values count. Repair it")
            source_precision = precision([values])
        return _core.Companions(
            boundary_values=layout.views(held, True) if held else [],
            source=sources,
            density=self._densities,
            times=self._times,
            balance=balance,
            fixed_precision=precision(held or u) + self._rounding,
            source_precision=source_precision,
            density_precision=self._rounding,
        )

    def _project(
        self,
        u: Sequence[Array],
        held: Sequence[Array],
        balance: bool,
        source: ArrayLike | None = None,
    ) -> list[Array]:
        layout = self._layout(u)
        companions = self._companions(u, held, balance, source)
        core = self._core_for(source)
        v = layout.empty()
        core.project(layout.views(u, True), layout.views(v, True), companions)
        fill_halo(layout, v, u, True)
        return stored_like(v, u)

    def adjoint(self, gradient: Field, *, values_given: bool = False) -> Field:
        """Multiplies by the transpose of ∂v/∂u, at the cost of one solve.

        `values_given` says that the projection had `boundary_values`.
        """
        return cast(Field, packed(self._adjoint(arrays_of(gradient, "gradient"), values_given)))

    def _adjoint(self, gradient: Sequence[Array], values_given: bool) -> list[Array]:
        layout = self._layout(gradient)
        if layout.halo is None:
            given, result = list(gradient), layout.empty()
        else:
            given = fold_halo(layout, gradient)
            result = [array.copy() for array in given]
        self._core.adjoint(layout.views(given, True), layout.views(result, True), values_given)
        return stored_like(result, gradient)

    @property
    def unreached(self) -> int:
        """How many values of a frame count but are in no balance, and so are never corrected."""
        return self._core.unreached()

    def divergence(self, u: FieldLike) -> Array:
        """The relative divergence, by sample and time. It is NaN for a frame that is not finite."""
        arrays = arrays_of(u, "u")
        layout = self._layout(arrays)
        result = np.empty(layout.extents("nt"))
        self._core.divergence(layout.views(arrays, True), result)
        return result.reshape(layout.frames)
