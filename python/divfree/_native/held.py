"""The steps that impose held values and spread a mismatch, as GridHeldValues and Spreader do.

Work on one side of a box is cheap, but each operation has a fixed cost. So the sides of an axis are
treated together, by one matrix.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import TypeAlias

import numpy as np

from divfree import _core
from divfree._arrays import Array, Shape
from divfree._native.maps import Dense, Map, Scale, Stencil, product
from divfree._native.program import Step, Variable
from divfree._native.solve import SHORT_AXIS
from divfree._native.sparse import Sparse

Field: TypeAlias = Sequence[Variable]
Sides: TypeAlias = Sequence[_core.SideFactors]


def moved(read: _core.SideFactors, lift: _core.SideFactors) -> Sparse:
    """The matrix that reads the values on one side, and puts them on that or another."""
    return Sparse.of(lift.lift).outer(Sparse.of(read.read))


def in_one_operation(map: Map) -> Map:
    """On the few values of a side, one dense product is quicker than a stencil's slices."""
    if isinstance(map, Stencil) and max(map.matrix.shape) <= SHORT_AXIS:
        return Dense(map.axis, map.matrix.dense())
    return map


def spreading_axis(step: _core.StepFactors) -> int:
    return [factor.shape[1] for factor in step.extend].index(1)


def spreading_maps(steps: Sequence[_core.StepFactors]) -> list[Map]:
    """The change that some steps make in turn, from the two sides of one axis."""
    axis = spreading_axis(steps[0])
    reads: list[Array] = []
    decays: list[Array] = []
    for step in steps:
        read = Sparse.of(step.read[axis]).dense()[0]
        # A step sees what the earlier ones have left.
        reads.append(read - sum(read @ e * r for r, e in zip(reads, decays, strict=True)))
        decays.append(Sparse.of(step.extend[axis]).dense()[:, 0])
    # Both sides have the same stencils along them, and applying those twice changes nothing.
    along = [
        map
        for factors in (steps[0].read, steps[0].extend)
        for map in product([None if a == axis else factor for a, factor in enumerate(factors)])
    ]
    index = axis - len(steps[0].read)
    read_sides = Stencil(index, Sparse.from_dense(np.array(reads)))
    return [read_sides, *map(in_one_operation, along), Dense(index, -np.array(decays).T)]


class HeldValues:
    """`shapes` are those of the components. The methods append to `steps`."""

    def __init__(self, box: _core.BoxFactors, shapes: Sequence[Shape], steps: list[Step]) -> None:
        self._box, self._shapes, self._steps = box, shapes, steps
        self._dimension = len(shapes)

    def _sum(self, source: Variable, maps: Sequence[Map]) -> Variable:
        """A new variable for maps(source)."""
        result = Variable()
        self._steps.append(Step(result, source, maps))
        return result

    def _clearing(self, component: int, sides: Sides) -> list[Map]:
        """The maps that clear some sides of a component, and average its repeated ends."""
        changes = [(side, moved(side, side).scaled(-1)) for side in sides]
        for ends in self._box.seams:
            changes += [
                (a, moved(a, b).scaled(-0.5 if a is b else 0.5)) for a in ends for b in ends
            ]
        matrices = [Sparse.identity(length) for length in self._shapes[component]]
        for side, change in changes:
            if side.component == component:
                matrices[side.axis] += change
        return product(matrices)

    def impose(self, u: Field, given: dict[int, Variable]) -> list[Variable]:
        """Fixed sides take the `given` components' values, or keep their own if there are none."""
        v = list(u)
        for side in self._box.fixed_sides if given else ():
            c, axis, held = side.component, side.axis - self._dimension, moved(side, side)
            others = Sparse.identity(held.shape[0]) + held.scaled(-1)
            v[c] = self._sum(v[c], [Stencil(axis, others)])
            self._steps.append(Step(v[c], given[c], [Stencil(axis, held)]))
        # Walls come second, so that they decide where they meet a fixed side.
        return [self._sum(x, self._clearing(c, self._box.walls)) for c, x in enumerate(v)]

    def _on_side(self, side: _core.SideFactors, values: Sequence[float]) -> tuple[list[Map], Map]:
        """The maps that copy one number to all of a side, and the product with values there."""
        shape = [1 if a == side.axis else n for a, n in enumerate(self._shapes[side.component])]
        copies = product([Sparse.selection(np.zeros(n, int), 1) for n in shape])
        return copies, Scale(np.reshape(values, shape))

    def sum_mode(self, number: int, v: Field) -> Variable:
        """zᵀ D v for a mode z. In a closed box, mode 0 gives the net outflow."""
        total = Variable()
        for part in self._box.modes[number]:
            read = Stencil(part.side.axis - self._dimension, Sparse.of(part.side.read))
            copies, weigh = self._on_side(part.side, part.weights)
            maps = [read, weigh, *(map.transposed() for map in copies)]
            self._steps.append(Step(total, v[part.side.component], maps))
        return total

    def make_solvable(self, v: Field) -> None:
        """Takes the sum of every mode to zero, by the least change of the fixed values."""
        modes = self._box.modes
        inverse = np.reshape(self._box.inverse_coupling, (len(modes), len(modes)))
        sums = [self.sum_mode(number, v) for number in range(len(modes))]
        for mode, column in zip(modes, inverse.T, strict=True):
            amount = Variable()
            self._steps += [Step(amount, s, [Scale(-x)]) for s, x in zip(sums, column, strict=True)]
            for part in mode:
                lift = Stencil(part.side.axis - self._dimension, Sparse.of(part.side.lift))
                copies, weigh = self._on_side(part.side, part.change)
                self._steps.append(Step(v[part.side.component], amount, [*copies, weigh, lift]))

    def _add_free_part(self, change: Variable, component: int, v: Field) -> None:
        maps = self._clearing(component, [*self._box.fixed_sides, *self._box.walls])
        self._steps.append(Step(v[component], change, maps))

    def spread_mismatch(self, u: Field, v: Field) -> None:
        """Given v as u with its held values, adds the continuation of v − u to it."""
        for c in range(self._dimension):
            spreads = [step for step in self._box.mismatch_steps if step.component == c]
            if not spreads:
                continue
            # `rest` is first the mismatch with its sign turned, and then gains the continuation.
            rest = self._sum(u[c], [])
            self._steps.append(Step(rest, v[c], [Scale(-1.0)]))
            for _, group in groupby(spreads, spreading_axis):
                self._steps.append(Step(rest, rest, spreading_maps(list(group))))
            self._add_free_part(rest, c, v)

    def spread_leaks(self, balance: Variable, v: Field) -> None:
        """Takes the flow through walls that hold no value off v, given D v."""
        for step in self._box.leak_steps:
            leak = self._sum(balance, product(step.read, -1) + product(step.extend))
            self._add_free_part(leak, step.component, v)
