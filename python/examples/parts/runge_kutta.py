"""The implicit Gauss-Legendre Runge-Kutta method, on a step of length 1."""

import numpy as np
from numpy.polynomial import legendre

from .experiment import Array


def lagrange_basis(nodes: Array) -> Array:
    """Column j holds the Legendre series, in 2t − 1, that is 1 at node j and 0 at the others."""
    return np.asarray(np.linalg.inv(legendre.legvander(2 * nodes - 1, len(nodes) - 1)), float)


def tableau(stages: int) -> tuple[Array, Array]:
    """Returns the times c, and the rows of A followed by b. Those rows are the integrals of the
    Lagrange basis from 0 to each c, and from 0 to 1."""
    times = (legendre.leggauss(stages)[0] + 1) / 2
    integrals = legendre.legint(lagrange_basis(times), lbnd=-1, scl=0.5)
    return times, legendre.legvander(2 * np.append(times, 1) - 1, stages) @ integrals


def interpolation(nodes: Array, times: Array) -> Array:
    """The matrix that takes values at the nodes to their polynomial's values at the times."""
    return legendre.legvander(2 * times - 1, len(nodes) - 1) @ lagrange_basis(nodes)
