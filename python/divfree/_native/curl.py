"""The curl of a potential on a grid."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from divfree import _core
from divfree._native.backend import Backend, Tensor, working
from divfree._native.frames import Arrangement
from divfree._native.maps import Fourier, Map, Scale, Stencil, lying_along, product
from divfree._native.program import Program, Step, Variable
from divfree._native.sparse import Sparse
from divfree._potentials import CurlMap


def differences_first(factors: Sequence[Sparse]) -> list[Map]:
    """The maps of a tensor product, which begin by subtracting neighbouring values.

    That is exact, or rounds relative to the flow. Any other first step rounds relative to the
    potential, and so leaves a divergence that grows with the resolution and the potential's mean.
    """
    for a, factor in enumerate(factors):
        if (split := factor.by_differences()) is not None:
            weights, differences = split
            rest = product([*factors[:a], weights, *factors[a + 1 :]])
            return [Stencil(a - len(factors), differences), *rest]
    return product(factors)


def maps_of(term: _core.TermFactors) -> list[Map]:
    first = [Sparse.of(factor) for factor in term.first]
    if (a := term.fourier_axis) is None:
        return differences_first(first)
    # The FFT takes the forward differences, whose symbol is then divided out.
    axis, n = a - len(first), first[a].shape[0]
    first[a] = replace(first[a], rows=(first[a].rows - 1) % n) + first[a].scaled(-1)
    symbol = np.expm1(2j * np.pi * np.fft.rfftfreq(n))
    symbol[0] = 1
    derivative = Scale(lying_along(axis, 1j * np.array(term.wavenumbers) / symbol))
    fourier = Fourier((axis,), (n,))
    spectral = [fourier, derivative, fourier.transposed()]
    return [*differences_first(first), *spectral, *product(term.last)]


class NativeCurl:
    """Does what a CurlMap does, to the arrays of a framework."""

    def __init__(self, curl: CurlMap, terms: Sequence[_core.TermFactors]) -> None:
        derivative = curl._derivative
        layout = derivative.geometry.layout
        self._potential = Arrangement(layout, derivative.is_vector)
        self._field = Arrangement(derivative.field_layout(layout), True)
        potential = [Variable() for _ in self._potential.shapes]
        u = [Variable() for _ in self._field.shapes]
        steps = [Step(u[term.target], potential[term.source], maps_of(term)) for term in terms]
        self._program = Program(len(u), potential, steps, u)

    def __call__(self, xp: Backend, potential: Sequence[Tensor]) -> list[Tensor]:
        self._potential.check(potential)
        components = self._potential.components(xp, working(xp, potential))
        return self._field.arrays(xp, xp.run(self._program, components))


def native_curl(curl: CurlMap) -> NativeCurl | None:
    """None on a mesh."""
    terms = curl._derivative.core.factors()
    return None if terms is None else NativeCurl(curl, terms)
