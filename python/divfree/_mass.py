"""The total of a density: checking it, and making it right."""

from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike

from divfree import _core
from divfree._arrays import Array, Shape, precision, real, result_type, stored_like
from divfree._errors import InputError
from divfree._geometry import Geometry, surveyed
from divfree._layout import Layout
from divfree._options import Options, choice
from divfree._rebuilt import Rebuilt

METHODS = ("interior", "nearest", "scale")


class MassCheck(NamedTuple):
    """The totals and their relative drift, by sample and time, and check_mass's verdict."""

    mass: Array
    drift: Array
    verdict: str


def target_shape(layout: Layout, shape: Shape) -> Shape:
    """What to reshape totals to, so that they broadcast over samples and times."""
    samples, times = layout.extents("nt")
    if shape == layout.frames:
        return samples, times
    if shape == () or ("n" in layout.axes and shape == (samples,)):
        return -1, 1
    raise InputError(
        f"`mass` has the shape {shape}. Give one total, one for each sample, or one for each "
        f"sample and time, {layout.frames}"
    )


def require_first(layout: Layout, mass: str) -> None:
    choice(mass, "mass", ["first"])
    if "t" not in layout.axes:
        raise InputError(
            "the target is the total at the first time, and the field has no axis t. Name one in "
            "`axes`, or give `mass`"
        )


class Density(Rebuilt):
    """The volumes of a density's geometry."""

    def __init__(self, shape: Shape, axes: str, keywords: Options) -> None:
        geometry = Geometry(Layout.parse(axes, [shape]), False, keywords)
        if geometry.layout.count != 1:
            raise InputError(f"a density has one component, not {geometry.layout.count}. Select it")
        self.layout = geometry.layout
        self.volumes = geometry.volumes()

    def totals(self, rho: Array) -> tuple[Array, Array]:
        """∫ ρ and ∫ |ρ|, as tables of samples and times."""
        layout = self.layout.fitted([rho.shape])
        sums, magnitudes = np.empty((2, *layout.extents("nt")))
        _core.totals(layout.views([rho])[0], layout.spatial_view(self.volumes), sums, magnitudes)
        return sums, magnitudes

    def targets(self, rho: Array, mass: ArrayLike) -> Array:
        layout = self.layout.fitted([rho.shape])
        if isinstance(mass, str):
            require_first(layout, mass)
            table = self.totals(rho)[0][:, :1]
        else:
            given = real(mass, "mass").astype(np.float64)
            table = given.reshape(target_shape(layout, given.shape))
        return np.broadcast_to(table, layout.extents("nt"))

    def enforce(
        self,
        rho: Array,
        mass: Array,
        bounds: tuple[float, float],
        method: str,
        with_derivatives: bool = False,
    ) -> list[Array]:
        """The result; if wanted, its derivatives by ρ, by the method's parameter and by both."""
        if not np.isfinite(mass).all():
            raise InputError("the target is not finite. Check `mass`, or repair the first frame")
        layout = self.layout.fitted([rho.shape])
        arrays = [layout.empty()[0] for _ in range(4 if with_derivatives else 1)]
        result, *derivatives = (layout.views([array])[0] for array in arrays)
        _core.enforce_mass(
            layout.views([rho])[0],
            layout.spatial_view(self.volumes),
            mass,
            *bounds,
            choice(method, "method", METHODS),
            result,
            derivatives,
        )
        return arrays


def storable_bounds(
    low: float | None, high: float | None, kind: type[np.floating[Any]]
) -> tuple[float, float]:
    """The bounds, moved inward to values that the result's type holds."""

    def inward(bound: float | None, sense: float) -> float:
        if bound is None:
            return -sense * np.inf
        if np.isnan(bound):
            raise InputError("`min` or `max` is NaN. Give a number, or None")
        stored = kind(bound)
        is_inside = sense * float(stored) >= sense * float(bound)
        return float(stored if is_inside else np.nextafter(stored, kind(sense * np.inf)))

    return inward(low, 1), inward(high, -1)


def check_mass(
    density: ArrayLike,
    *,
    axes: str,
    mass: ArrayLike | None = None,
    tol: float | None = None,
    **geometry: Unpack[Options],
) -> MassCheck:
    """Compares each frame's total with that of its sample's first frame, or with `mass`.

    The verdict is "pass", "violation" or "cannot judge". NaN is a violation.
    """
    if tol is not None and not tol >= 0:
        raise InputError(f"tol={tol} passes nothing. Give 0 or more")
    rho = real(density, "density")
    meter = Density(rho.shape, axes, surveyed([rho], axes, geometry, False))
    sums, magnitudes = meter.totals(rho)
    is_own_base = mass is None or (isinstance(mass, str) and mass == "first")
    base = sums[:, :1] if mass is None or is_own_base else meter.targets(rho, mass)
    # A field of both signs may have no total to speak of.
    first = magnitudes[:, :1]
    scale = np.where(np.abs(base) > first / 2, np.abs(base), first)
    scale = np.where(scale == 0, np.maximum(magnitudes, np.finfo(float).tiny), scale)
    with np.errstate(invalid="ignore"):
        drift = np.abs(sums - base) / scale
        floor = precision([rho]) / 2 * (magnitudes + is_own_base * first) / scale
    is_judged = np.isnan(drift) | (not is_own_base or sums.shape[1] > 1)
    figures = np.stack([drift, floor], axis=-1)[is_judged].tolist()
    verdict = _core.worst_verdict(figures, tol, precision([rho]))
    return MassCheck(sums.reshape(meter.layout.frames), drift.reshape(meter.layout.frames), verdict)


def enforce_mass(
    density: ArrayLike,
    *,
    axes: str,
    mass: ArrayLike = "first",
    min: float | None = None,
    max: float | None = None,
    method: str = "interior",
    **geometry: Unpack[Options],
) -> Array:
    """The density with the right total, within the bounds.

    `mass` is one total, one for each sample, one for each sample and time, or "first" for that of
    each sample's first frame. The method "nearest" gives clip(ρ + λ), and "scale" clip(s ρ).
    "interior" is "nearest", but leaves values at a bound alone while others can move.
    """
    rho = real(density, "density")
    meter = Density(rho.shape, axes, surveyed([rho], axes, geometry, False))
    bounds = storable_bounds(min, max, result_type([rho]))
    fixed = meter.enforce(rho, meter.targets(rho, mass), bounds, method)
    return stored_like(fixed, [rho])[0]
