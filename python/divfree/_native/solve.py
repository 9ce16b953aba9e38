"""The steps of v −= W⁻¹ Dᵀ L⁺ D v on a box, with the modes of the core's direct solver.

Uniform periodic axes are transformed by the FFT, after which their stencils are plain factors, the
symbols. The other axes keep their stencils, and their modes are dense matrices.
"""

from collections.abc import Sequence
from functools import reduce
from math import prod

import numpy as np

from divfree import _core
from divfree._arrays import Array
from divfree._native.maps import Dense, Fourier, Map, Scale, lying_along, product
from divfree._native.program import Step, Variable
from divfree._native.sparse import Sparse

# Steps count as equal if they differ by at most this factor.
EQUAL_STEPS = 2.5
# Up to this many points on an axis, one pass leaves an error of about 1e-5 in a float32 gradient.
SHORT_AXIS = 257


class Axis:
    """One axis's factors, scaled to be near 1 so that no unit of length overflows float32.

    Pairs have the factor of a tangential component, and then that of the normal one. Balances are
    divided by `widths`, and lengths by `unit`. `stiffness` and `mass` make up for the rest.
    """

    def __init__(self, index: int, factors: _core.AxisFactors, unit: float) -> None:
        self.index, self.length = index, len(factors.steps)
        self.is_fourier = not factors.modes.size
        self._wavenumbers = np.array(factors.wavenumbers)
        area = Sparse.of(factors.area)
        self.widths = np.bincount(area.rows, area.values, self.length)
        self.balance = (
            area.scaled(1 / self.widths),
            Sparse.of(factors.difference).scaled(unit / self.widths),
        )
        tangential = Sparse.of(factors.tangential_gradient)
        size = np.abs(tangential.values).max()
        self.gradient = (
            tangential.scaled(1 / size),
            Sparse.of(factors.normal_gradient).scaled(unit / size),
        )
        if self.is_fourier:
            # The core's Fourier modes have the squared norm n.
            gain = size * self.widths[0] * self.length
        else:
            largest = np.abs(factors.modes).max()
            self.modes = factors.modes.T / largest
            self.analysis = self.modes.T * (self.widths / self.widths.max())
            gain = size * self.widths.max() * largest**2
        self.stiffness = np.array(factors.stiffness) * (unit**2 / gain)
        self.mass = np.array(factors.mass) / gain

    def symbol(self, is_gradient: bool, is_normal: bool) -> Array:
        """What a factor of D or of W⁻¹ Dᵀ multiplies each Fourier mode by."""
        matrix = (self.gradient if is_gradient else self.balance)[is_normal]
        n = self.length
        # A repeated end is the same point as the first.
        first = (matrix.columns % n == 0) & (matrix.rows < n)
        symbol: Array = np.fft.fft(np.bincount(matrix.rows[first], matrix.values[first], n))
        if is_normal and self._wavenumbers.size:
            half = self._wavenumbers
            wavenumbers = np.concatenate([half, -half[(n - 1) // 2 : 0 : -1]])
            symbol = symbol * wavenumbers * (-1j if is_gradient else 1j)
        return symbol

    def distinct(self, is_normal: bool) -> Sparse:
        """Leaves out a repeated end."""
        return Sparse.selection(np.arange(self.length), self.balance[is_normal].shape[1])

    def repeated(self, is_normal: bool) -> Sparse:
        """Puts a repeated end back."""
        stored = np.arange(self.gradient[is_normal].shape[0])
        return Sparse.selection(stored % self.length, self.length)


class Solver:
    """Makes the steps for the components v of a field, in the order of the axes."""

    def __init__(self, factors: Sequence[_core.AxisFactors]) -> None:
        self._unit = min(min(axis.steps) for axis in factors)
        self._has_equal_steps = max(max(axis.steps) for axis in factors) <= EQUAL_STEPS * self._unit
        self._axes = [Axis(a, axis, self._unit) for a, axis in enumerate(factors, -len(factors))]
        self._periodic = [axis for axis in self._axes if axis.is_fourier]
        self._bounded = [axis for axis in self._axes if not axis.is_fourier]
        fourier = Fourier(
            tuple(axis.index for axis in self._periodic),
            tuple(axis.length for axis in self._periodic),
        )
        self._to_fourier: list[Map] = [fourier] if self._periodic else []
        self._from_fourier = [map.transposed() for map in self._to_fourier]
        analysis = [Dense(axis.index, axis.analysis) for axis in self._bounded]
        self._solve: list[Map] = [*analysis, Scale(-self._inverse_eigenvalues())]
        self._synthesis = [Dense(axis.index, axis.modes) for axis in self._bounded]
        # All passes share their maps, and so the copies of the constants on a device.
        self._terms = [self._divergence_maps(own) for own in self._axes]
        self._gradients: dict[bool, list[list[Map]]] = {}

    def _by_mode(self, axis: Axis, values: Array) -> Array:
        """Lays a number for each mode along its axis. The real FFT halves the last periodic one."""
        is_halved = bool(self._periodic) and axis is self._periodic[-1]
        return lying_along(axis.index, values[: axis.length // 2 + 1] if is_halved else values)

    def _inverse_eigenvalues(self) -> Array:
        """Those of L = Σ (stiffness along one axis ⊗ mass along the others). Null modes get 0."""
        eigenvalues = np.zeros(())
        for own in self._axes:
            lines = [self._by_mode(a, a.stiffness if a is own else a.mass) for a in self._axes]
            eigenvalues = eigenvalues + reduce(np.multiply, lines)
        return np.asarray(1 / np.where(eigenvalues == 0, np.inf, eigenvalues))

    def _symbols(self, own: Axis, is_gradient: bool) -> list[Map]:
        lines = [self._by_mode(a, a.symbol(is_gradient, a is own)) for a in self._periodic]
        # Most symbols are 1 for every mode.
        lines = [line for line in lines if not np.allclose(line, 1, rtol=1e-15, atol=0)]
        return [Scale(reduce(np.multiply, lines))] if lines else []

    def _divergence_maps(self, own: Axis) -> list[Map]:
        """The term of D for the component along an axis, up to the Fourier modes of the result."""
        stencils = [
            a.distinct(a is own) if a.is_fourier else a.balance[a is own] for a in self._axes
        ]
        return product(stencils) + self._to_fourier + self._symbols(own, False)

    def _gradient_maps(self, own: Axis, differentiates_modes: bool) -> list[Map]:
        """The component of W⁻¹ Dᵀ along an axis, from λ in Fourier modes or else in all modes."""
        maps = self._symbols(own, True) + self._from_fourier
        stencils: list[Sparse | None] = []
        for axis in self._axes:
            is_normal = axis is own
            if axis.is_fourier:
                stencils.append(axis.repeated(is_normal))
            elif differentiates_modes:
                maps.append(Dense(axis.index, axis.gradient[is_normal] @ axis.modes))
                stencils.append(None)
            else:
                stencils.append(axis.gradient[is_normal])
        return maps + product(stencils)

    def _divergence(self, v: Sequence[Variable], balance: Variable) -> list[Step]:
        return [Step(balance, x, maps) for x, maps in zip(v, self._terms, strict=True)]

    def balance(self, v: Sequence[Variable], balance: Variable) -> list[Step]:
        """Adds D v, as the core has it."""
        scaled = Variable()
        volumes = prod(lying_along(axis.index, axis.widths) for axis in self._axes)
        unscale = [*self._from_fourier, Scale(volumes / self._unit)]
        return [*self._divergence(v, scaled), Step(balance, scaled, unscale)]

    def passes(self, v: Sequence[Variable]) -> tuple[list[Step], list[Step], Sequence[Variable]]:
        """The projection's steps, cheaper ones that suffice for its gradient, and their result.

        A second pass removes the rounding of the first. Only the FFT with equal steps needs none.
        """
        if not self._has_equal_steps:
            both = self._correct(v, True) + self._correct(v, True)
            return both, both, v
        if not self._bounded:
            steps, result = self._correct_modes(v)
            return steps, steps, result
        first = self._correct(v, False)
        both = first + self._correct(v, False)
        is_short = all(axis.length <= SHORT_AXIS for axis in self._bounded)
        return both, first if is_short else both, v

    def _correct_modes(self, v: Sequence[Variable]) -> tuple[list[Step], list[Variable]]:
        """One pass on a periodic box, and its result.

        The gradient is taken off the field's own modes. So the rounding of the forward FFT is
        projected too, and that of the inverse is relative to the result, however small that is.
        """
        balance, multiplier = Variable(), Variable()
        modes, result = [Variable() for _ in v], [Variable() for _ in v]
        before, after = [], []
        for own, x, mode, y in zip(self._axes, v, modes, result, strict=True):
            distinct = product([a.distinct(a is own) for a in self._axes])
            repeated = product([a.repeated(a is own) for a in self._axes])
            before.append(Step(mode, x, distinct + self._to_fourier))
            before.append(Step(balance, mode, self._symbols(own, False)))
            after.append(Step(mode, multiplier, self._symbols(own, True)))
            after.append(Step(y, mode, self._from_fourier + repeated))
        return [*before, Step(multiplier, balance, self._solve), *after], result

    def _correct(self, v: Sequence[Variable], differentiates_modes: bool) -> list[Step]:
        """One pass.

        The gradient of a rounded λ has the error ε λ / h, which is large across thin cells.
        Differentiating the modes avoids that, and costs a transform for each component.
        """
        balance, multiplier = Variable(), Variable()
        solve = self._solve + ([] if differentiates_modes else self._synthesis)
        steps = [*self._divergence(v, balance), Step(multiplier, balance, solve)]
        if differentiates_modes not in self._gradients:
            maps = [self._gradient_maps(own, differentiates_modes) for own in self._axes]
            self._gradients[differentiates_modes] = maps
        gradient = zip(v, self._gradients[differentiates_modes], strict=True)
        return steps + [Step(component, multiplier, maps) for component, maps in gradient]
