"""The solver for a sphere with a row of values on a pole. See Poles in the core."""

from collections.abc import Sequence

import numpy as np

from divfree import _core
from divfree._native.backend import Backend, Tensor
from divfree._native.maps import Dense, Map, Scale, Stencil, lying_along
from divfree._native.program import Step, Variable
from divfree._native.solve import Axis, Solver
from divfree._native.sparse import Sparse


class Sum(Map):
    """The sum of several chains of maps."""

    def __init__(self, chains: Sequence[Sequence[Map]]) -> None:
        self._chains = chains

    def __call__(self, xp: Backend, x: Tensor) -> Tensor:
        total = None
        for *first, last in self._chains:
            part = x
            for map in first:
                part = map(xp, part)
            total = last(xp, part) if total is None else last.add_to(xp, part, total)
        return total

    def transposed(self) -> Map:
        return Sum([[map.transposed() for map in reversed(chain)] for chain in self._chains])


class PolarSolver(Solver):
    """The wavenumbers 0 and 1 have modes of their own along the latitude."""

    def __init__(self, factors: Sequence[_core.AxisFactors]) -> None:
        super().__init__(factors)
        (self._longitude,), (self._latitude,) = self._periodic, self._bounded
        round, up = factors[self._longitude.index], factors[self._latitude.index]
        self._poles = up.pole_rows
        self._angles = np.radians(round.positions)
        wavenumbers = np.arange(self._longitude.length // 2 + 1)
        kinds = np.where(2 * wavenumbers == self._longitude.length, 0, np.minimum(wavenumbers, 2))
        chains = [
            self._solve_waves(Axis(self._latitude.index, wave, self._unit), kinds == kind, kind > 0)
            for kind, wave in enumerate(up.waves)
            if kind in kinds
        ]
        self._solve, self._synthesis = [Sum(chains)], []
        # The modes differ between the wavenumbers, so they cannot be differentiated once for all.
        self._has_equal_steps = True

    def _solve_waves(self, up: Axis, is_chosen: Tensor, skips_poles: bool) -> list[Map]:
        """Only the wavenumbers without a derivative have a balance on a pole."""
        round, chosen = self._longitude, np.flatnonzero(is_chosen)
        counts = np.ones(up.length)
        counts[[-end for end in self._poles if skips_poles]] = 0
        eigenvalues = sum(
            lying_along(round.index, along[chosen]) * lying_along(up.index, across)
            for along, across in ((round.stiffness, up.mass), (round.mass, up.stiffness))
        )
        pick = Stencil(round.index, Sparse.selection(chosen, len(is_chosen)))
        return [
            pick,
            Dense(up.index, up.analysis * counts),
            Scale(-1 / np.where(eigenvalues == 0, np.inf, eigenvalues)),
            Dense(up.index, up.modes * counts[:, None]),
            pick.transposed(),
        ]

    def _join_vectors(self, v: Sequence[Variable]) -> list[Step]:
        """Replaces the values on each pole by the components of the nearest vector."""
        round, up = self._longitude, self._latitude
        stored, rows = round.balance[False].shape[1], up.balance[False].shape[1]
        columns = np.arange(stored) % round.length
        shares = 1 / (round.length * np.bincount(columns)[columns])
        cosine, sine = np.cos(self._angles[columns]), np.sin(self._angles[columns])
        steps = []
        for end in self._poles:
            row, vector = Sparse.selection(np.array([end * (rows - 1)]), rows), Variable()
            read, lift = Stencil(up.index, row), Stencil(up.index, row.transposed())
            turns = {round.index: np.c_[-sine, cosine], up.index: np.c_[cosine, sine] * (-1) ** end}
            for c, turn in turns.items():
                steps.append(Step(vector, v[c], [read, Dense(round.index, turn.T * shares)]))
            for c, turn in turns.items():
                steps.append(Step(v[c], v[c], [read, Scale(-1), lift]))
                steps.append(Step(v[c], vector, [Dense(round.index, turn), lift]))
        return steps

    def passes(self, v: Sequence[Variable]) -> tuple[list[Step], list[Step], Sequence[Variable]]:
        steps = self._join_vectors(v)
        for _ in range(2):
            steps += self._correct(v, False) + self._join_vectors(v)
        return steps, steps, v


def make_solver(factors: Sequence[_core.AxisFactors]) -> Solver:
    return PolarSolver(factors) if any(axis.pole_rows for axis in factors) else Solver(factors)
