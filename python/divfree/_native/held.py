"""The steps that impose held values and spread a mismatch, as GridHeldValues and Spreader do."""

from collections.abc import Sequence

import numpy as np

from divfree import _core
from divfree._arrays import Shape
from divfree._native.maps import Map, Scale, Sparse, Stencil, product
from divfree._native.program import Step, Variable

Field = Sequence[Variable]


class HeldValues:
    """`shapes` are those of the components. Every method returns steps."""

    def __init__(self, box: _core.BoxFactors, shapes: Sequence[Shape]) -> None:
        self._box, self._shapes = box, shapes
        self._dimension = len(shapes)

    def _read(self, side: _core.SideFactors, scale: float = 1) -> Map:
        return Stencil(side.axis - self._dimension, Sparse.of(side.read).scaled(scale))

    def _lift(self, side: _core.SideFactors) -> Map:
        return Stencil(side.axis - self._dimension, Sparse.of(side.lift))

    def _clear_side(self, side: _core.SideFactors, v: Field) -> Step:
        return Step(v[side.component], v[side.component], [self._read(side, -1), self._lift(side)])

    def _clear_walls_and_join_seams(self, v: Field) -> list[Step]:
        steps = [self._clear_side(side, v) for side in self._box.walls]
        for ends in self._box.seams:
            mean, component = Variable(), v[ends[0].component]
            steps += [Step(mean, component, [self._read(end, 0.5)]) for end in ends]
            steps += [self._clear_side(end, v) for end in ends]
            steps += [Step(component, mean, [self._lift(end)]) for end in ends]
        return steps

    def _add_free_part(self, change: dict[int, Variable], v: Field) -> list[Step]:
        """Adds some components to v, without their held values."""
        whole = [change.get(c, Variable()) for c in range(self._dimension)]
        steps = [self._clear_side(side, whole) for side in self._box.fixed_sides]
        known = set(change.values())
        kept = []
        for step in steps + self._clear_walls_and_join_seams(whole):
            if step.source in known:
                known.add(step.target)
                kept.append(step)
        return kept + [Step(v[c], change[c]) for c in change]

    def impose(self, v: Field, given: dict[int, Variable]) -> list[Step]:
        """Fixed sides take the `given` components' values, or keep their own if there are none."""
        steps = []
        for side in self._box.fixed_sides if given else ():
            maps = [self._read(side), self._lift(side)]
            steps += [
                self._clear_side(side, v),
                Step(v[side.component], given[side.component], maps),
            ]
        return steps + self._clear_walls_and_join_seams(v)

    def _side_shape(self, side: _core.SideFactors) -> list[int]:
        return [1 if a == side.axis else n for a, n in enumerate(self._shapes[side.component])]

    def sum_mode(self, number: int, v: Field, total: Variable) -> list[Step]:
        """Adds zᵀ D v for a mode z. In a closed box, mode 0 gives the net outflow."""
        steps = []
        for part in self._box.modes[number]:
            shape = self._side_shape(part.side)
            sums = product([Sparse.selection(np.zeros(n, int), 1).transposed() for n in shape])
            maps = [self._read(part.side), Scale(np.reshape(part.weights, shape)), *sums]
            steps.append(Step(total, v[part.side.component], maps))
        return steps

    def make_solvable(self, v: Field) -> list[Step]:
        """Takes the sum of every mode to zero, by the least change of the fixed values."""
        modes = self._box.modes
        inverse = np.reshape(self._box.inverse_coupling, (len(modes), len(modes)))
        sums = [Variable() for _ in modes]
        steps = [step for k, total in enumerate(sums) for step in self.sum_mode(k, v, total)]
        for k, mode in enumerate(modes):
            amount = Variable()
            steps += [
                Step(amount, s, [Scale(-x)]) for s, x in zip(sums, inverse[:, k], strict=True)
            ]
            for part in mode:
                shape = self._side_shape(part.side)
                copies = product([Sparse.selection(np.zeros(n, int), 1) for n in shape])
                maps = [*copies, Scale(np.reshape(part.change, shape)), self._lift(part.side)]
                steps.append(Step(v[part.side.component], amount, maps))
        return steps

    def spreading(self, imposing: list[Step], v: Field) -> list[Step]:
        """Carries out the steps `imposing`, and continues the change that they make inward."""
        spreads = self._box.mismatch_steps
        # `rest` is first the input less the held values, and then also gains the continuation.
        rest = {spread.component: Variable() for spread in spreads}
        steps = [Step(rest[c], v[c]) for c in rest] + imposing
        steps += [Step(rest[c], v[c], [Scale(-1.0)]) for c in rest]
        for spread in spreads:
            maps = product(spread.read, -1) + product(spread.extend)
            steps.append(Step(rest[spread.component], rest[spread.component], maps))
        return steps + self._add_free_part(rest, v)

    def spread_leaks(self, balance: Variable, v: Field) -> list[Step]:
        """Takes the flow through walls that hold no value off v, given D v."""
        spreads = self._box.leak_steps
        leak = {spread.component: Variable() for spread in spreads}
        steps = [
            Step(leak[spread.component], balance, product(spread.read, -1) + product(spread.extend))
            for spread in spreads
        ]
        return steps + self._add_free_part(leak, v)
