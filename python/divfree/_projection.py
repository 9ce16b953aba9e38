"""The nearest divergence-free field."""

import logging
import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike

from divfree import _core
from divfree._affine import Affine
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
    shapes_of,
    stored_like,
)
from divfree._errors import InputError
from divfree._geometry import Geometry, surveyed
from divfree._layout import Layout
from divfree._options import Options, choice
from divfree._rebuilt import Rebuilt


class Projector(Rebuilt):
    """Sets the projection up once, for any number of fields of one geometry.

    `shape` is that of a field, or a tuple with that of each component; the numbers of samples and
    times may differ from call to call. The ends of a periodic axis are distinct points unless
    `endpoint` says otherwise, and a mismatch in held values is spread unless `spread` is "off".
    Other keywords are as for `project`.
    """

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
        self._geometry = Geometry(Layout.parse(axes, shapes_of(shape)), True, geometry)
        if self._geometry.dimension < 2:
            raise InputError("a projection needs 2 or 3 axes of space. Check `axes`")
        for advice in self._geometry.core.advice():
            warnings.warn(advice, stacklevel=2)
        self._balance = bool(balance)
        self._settings = (
            solver_tol,
            self._medium(density, "density"),
            self._medium(weight, "weight"),
            norm,
            self._sides_to_spread(spread, norm),
        )
        self._rounding = 0 if density is None else precision([real(density, "density")])
        self._core = _core.Projector(self._geometry.core, *self._settings, False)

    def _sides_to_spread(self, spread: str | bool, norm: str) -> list[bool]:
        """Whether a mismatch is spread from walls, and from fixed sides."""
        if spread == "auto":
            raise InputError(
                'spread="auto" looks at the values, and a projector is one linear map for all of '
                'them. Pass "on" or "off", or call divfree.project'
            )
        if isinstance(spread, bool | np.bool_):
            return [bool(spread)] * 2
        return [choice(spread, "spread", ("auto", "on", "off")) == "on"] * 2

    def _medium(self, values: ArrayLike | None, name: str) -> Array | None:
        if values is None:
            return None
        array = self._geometry.scalar(values, name)
        if not ((array > 0) & (array < np.inf))[self._geometry.volumes() > 0].all():
            raise InputError(f"`{name}` must be positive and finite wherever values count")
        return self._geometry.layout.spatial_view(array.copy())

    @cached_property
    def _core_with_source(self) -> _core.Projector:
        return _core.Projector(self._geometry.core, *self._settings, True)

    def _layout(self, arrays: Sequence[Array]) -> Layout:
        return self._geometry.layout.fitted([array.shape for array in arrays])

    def __call__(
        self,
        u: Field,
        boundary_values: FieldLike | None = None,
        source: ArrayLike | None = None,
    ) -> Field:
        """The nearest field to `u` whose divergence is 0, or `source`."""
        held = [] if boundary_values is None else arrays_of(boundary_values, "boundary_values")
        return cast(Field, packed(self._project(arrays_of(u, "u"), held, self._balance, source)))

    def _held_like(self, u: Sequence[Array], held: Sequence[Array]) -> list[Array]:
        if held and not self._geometry.has_side("fixed"):
            raise InputError(
                "`boundary_values` applies to fixed sides, and there is none. Name them, as in "
                'bc="x-=fixed"'
            )
        if len(held) not in (0, len(u)):
            raise InputError("`boundary_values` is not laid out like the field. Give it alike")
        return [broadcast(b, a.shape, "boundary_values") for b, a in zip(held, u, strict=False)]

    def _project(
        self,
        u: Sequence[Array],
        held: Sequence[Array],
        balance: bool,
        source: ArrayLike | None = None,
    ) -> list[Array]:
        layout = self._layout(u)
        held = self._held_like(u, held)
        core, sources, uncertainty = self._core, [], 0.0
        if source is not None:
            scalars = layout.holding([self._geometry.shape], apart=True)
            values = broadcast(real(source, "source"), scalars.shapes[0], "source")
            counts = self._geometry.layout.spatial_view(self._geometry.volumes()) > 0
            sources = [np.where(counts, scalars.views([values])[0], 0)]
            if not np.isfinite(sources[0]).all():
                raise InputError("`source` is not finite where values count. Repair it")
            core, uncertainty = self._core_with_source, max(precision([values]) / 2, 1e-14)
        v = layout.empty()
        core.project(
            layout.views(u, True),
            layout.views(v, True),
            layout.views(held, True) if held else [],
            sources,
            balance,
            precision(held or u) + self._rounding,
            uncertainty,
        )
        return stored_like(v, u)

    def adjoint(self, gradient: Field, *, values_given: bool = False) -> Field:
        """Multiplies by the transpose of ∂v/∂u, at the cost of one solve.

        `values_given` says that the projection had `boundary_values`.
        """
        return cast(Field, packed(self._adjoint(arrays_of(gradient, "gradient"), values_given)))

    def _adjoint(self, gradient: Sequence[Array], values_given: bool) -> list[Array]:
        layout = self._layout(gradient)
        result = layout.empty()
        self._core.adjoint(layout.views(gradient, True), layout.views(result, True), values_given)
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


class ProjectorFor(Projector):
    """A projector for one field, whose values may decide whether a mismatch is spread."""

    def __new__(cls, *args: Any, **keywords: Any) -> Self:
        """It is never pickled, so it keeps no copy of its arguments."""
        return object.__new__(cls)

    def __init__(self, u: Sequence[Array], held: Sequence[Array], **keywords: Any) -> None:
        self._given = u, held
        super().__init__([array.shape for array in u], **keywords)

    def _sides_to_spread(self, spread: str | bool, norm: str) -> list[bool]:
        if spread != "auto":
            return super()._sides_to_spread(spread, norm)
        u, held = self._given
        layout = self._layout(u)
        samples, times = layout.extents("nt")
        frames = samples * times
        if frames == 0 or not any(map(self._geometry.has_side, ("wall", "noslip", "fixed"))):
            return [True, True]
        count = min(frames, _core.SURVEYED_FRAMES)
        picks = frames * np.arange(1, count + 1) // count - 1

        def picked(arrays: Sequence[Array]) -> list[Array]:
            views = layout.views(arrays, True) if arrays else []
            return [view[picks // times, picks % times][None] for view in views]

        sides = _core.sides_to_spread(
            self._geometry.core, norm, picked(u), picked(self._held_like(u, held))
        )
        logging.getLogger("divfree").info("spreading from walls: %s; from fixed sides: %s", *sides)
        return sides


def as_affine(projector: Projector, values_given: bool) -> Affine:
    """The map from a field's arrays, followed by those of any boundary values."""

    def apply(arrays: Sequence[Array], balance: bool) -> list[Array]:
        count = len(arrays) // 2 if values_given else len(arrays)
        return projector._project(arrays[:count], arrays[count:], balance)

    def transposed(gradient: Sequence[Array]) -> list[Array]:
        whole = projector._adjoint(gradient, False)
        if not values_given:
            return whole
        # v = A u + B b, and without b it is (A + B) u.
        free = projector._adjoint(gradient, True)
        return free + [both - own for both, own in zip(whole, free, strict=True)]

    return Affine(
        lambda arrays: apply(arrays, projector._balance),
        lambda arrays: apply(arrays, True),
        transposed,
    )


def project(
    u: Field,
    *,
    axes: str,
    boundary_values: FieldLike | None = None,
    source: ArrayLike | None = None,
    density: ArrayLike | None = None,
    weight: ArrayLike | None = None,
    balance: bool = False,
    solver_tol: float = 1e-10,
    norm: str = "points",
    spread: str | bool = "auto",
    **geometry: Unpack[Options],
) -> Field:
    """The nearest divergence-free field to `u`, laid out as it is.

    `u` is an array with an axis c, or a tuple of components in x, y, z order. `axes` says what each
    axis is, as in "n,t,c,x,y". Keywords are the options of project_divfree: a grid needs `spacing`
    or `coords`, a mesh `points` and `cells`, and sides that `bc` does not name are open.
    """
    arrays = arrays_of(u, "u")
    projector = ProjectorFor(
        arrays,
        [] if boundary_values is None else arrays_of(boundary_values, "boundary_values"),
        axes=axes,
        density=density,
        weight=weight,
        balance=balance,
        solver_tol=solver_tol,
        norm=norm,
        spread=spread,
        **surveyed(arrays, axes, geometry, True),
    )
    return projector(u, boundary_values, source)
