"""The curl of a potential on a grid."""

from collections.abc import Sequence

import numpy as np

from divfree import _core
from divfree._native.backend import Backend, Tensor, working
from divfree._native.frames import Arrangement
from divfree._native.maps import Fourier, Map, Scale, lying_along, product
from divfree._native.program import Program, Step, Variable
from divfree._potentials import CurlMap


def maps_of(term: _core.TermFactors) -> list[Map]:
    maps = product(term.first)
    if term.fourier_axis is not None:
        axis = term.fourier_axis - len(term.first)
        fourier = Fourier((axis,), (term.first[axis].shape[0],))
        derivative = Scale(lying_along(axis, 1j * np.array(term.wavenumbers)))
        maps += [fourier, derivative, fourier.transposed(), *product(term.last)]
    return maps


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
