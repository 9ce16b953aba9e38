"""Arranges a surface pressure and the layers over it as the core takes them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from divfree import _core
from divfree._air_reports import AirCheck, AirRepair
from divfree._arrays import Array, result_type, stored_like
from divfree._errors import InputError
from divfree._geometry import Geometry
from divfree._halo import fill_halo
from divfree._layout import Layout
from divfree._mass_fields import given_totals
from divfree._reports import make_report


def storage_of(dtype: Any) -> _core.Storage:
    return _core.Storage(_core.NumberType[f"float{min(8 * np.dtype(dtype).itemsize, 64)}"], 1, 0)


def mass_text(mass: ArrayLike | None) -> str:
    """The keyword `mass` as the core takes the option."""
    if not isinstance(mass, str):
        return "" if mass is None else "given"
    if mass not in ("first", "own"):
        raise InputError(f'mass={mass!r} is not known. Give totals, "first" or "own"')
    return mass


class Columns:
    """Each constituent is a list of layers, which have the shape and the `axes` of the pressure."""

    def __init__(
        self,
        air: _core.Air,
        pressure: Array,
        constituents: Sequence[Sequence[Array]],
        axes: str,
        mass: ArrayLike | None,
        keywords: Mapping[str, Any],
    ) -> None:
        shapes = {layer.shape for layers in constituents for layer in layers}
        if shapes != {pressure.shape} or len({*map(len, constituents)}) > 1:
            raise InputError(
                f"the surface pressure has the shape {pressure.shape}, and the layers have "
                f"{', '.join(map(str, shapes))}. Give the same layers for all its points and frames"
            )
        layout = Layout.parse(axes, [pressure.shape])
        if 0 in layout.frames:
            raise InputError("the field has no frames, so there is no initial state. Give one")
        self._geometry = Geometry(layout, _core.FieldKind.scalar, keywords, values=[pressure])
        if self._geometry.dimension != 2:
            raise InputError(f"axes={axes!r} must have two axes of space. Call the levels c")
        self._layout = self._geometry.layout
        self._air, self._pressure, self._constituents = air, pressure, constituents
        is_given = mass is not None and not isinstance(mass, str)
        self._totals = given_totals(layout, np.asarray(mass)) if is_given else None

    def _view(self, array: Array) -> Array:
        return self._layout.views([array])[0]

    def _views(self, constituents: Sequence[Sequence[Array]]) -> list[list[Array]]:
        return [[self._view(layer) for layer in layers] for layers in constituents]

    def _inputs(self) -> tuple[_core.Geometry, Array, list[list[Array]], Array | None]:
        constituents = self._views(self._constituents)
        return self._geometry.core, self._view(self._pressure), constituents, self._totals

    def check(self, tol: float | None, advice: Sequence[str] = ()) -> AirCheck:
        if tol is not None and not tol >= 0:
            raise InputError(f"tol={tol} passes nothing. Give 0 or more")
        data = self._air.check(*self._inputs(), tol)
        return make_report(AirCheck, data, self._layout.frames, (*self._geometry.notes, *advice))

    def repair(self, advice: Sequence[str] = ()) -> tuple[Array, list[list[Array]], AirRepair]:
        """The new surface pressure, the new constituents, and the report."""
        fields = [[self._pressure], *self._constituents]
        results = [[np.empty(self._pressure.shape) for _ in layers] for layers in fields]
        data = self._air.repair(
            *self._inputs(),
            self._view(results[0][0]),
            self._views(results[1:]),
            [storage_of(result_type(layers)) for layers in fields],
        )
        for new, old in zip(results, fields, strict=True):
            for new_layer, old_layer in zip(new, old, strict=True):
                fill_halo(self._layout, [new_layer], [old_layer])
        (pressure,), *constituents = map(stored_like, results, fields)
        notes = (*self._geometry.notes, *advice)
        return pressure, constituents, make_report(AirRepair, data, self._layout.frames, notes)
