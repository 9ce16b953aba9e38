"""A linear map between lists of arrays, as a sequence of steps."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from divfree._native.backend import Backend, Tensor
from divfree._native.maps import Map


class Variable:
    """An array of a program. Unless it is an input, it is zero until a step adds to it."""


class Step(NamedTuple):
    """target += maps(source), with the first map applied first.

    A step that adds to its own source needs two maps or more, so that it reads before it writes.
    """

    target: Variable
    source: Variable
    maps: Sequence[Map] = ()


class Program:
    """Takes the inputs to the outputs. The transposed steps in reverse order are its transpose.

    The steps act on the last `dimension` axes, and all arrays agree in the axes before those.
    `cheaper_steps` may give the same map with more rounding. Derivatives are then taken by those.
    """

    def __init__(
        self,
        dimension: int,
        inputs: Sequence[Variable],
        steps: Sequence[Step],
        outputs: Sequence[Variable],
        cheaper_steps: Sequence[Step] | None = None,
    ) -> None:
        self.dimension = dimension
        self._inputs, self._steps, self._outputs = inputs, steps, outputs
        self.derivative = (
            Program(dimension, inputs, cheaper_steps, outputs) if cheaper_steps else self
        )
        self._last_use = {name: step for step in steps for name in (step.target, step.source)}
        # A backend may keep its compiled form of the program here.
        self.compiled: Any = None

    @cached_property
    def transposed(self) -> "Program":
        # A map that several steps share has one transpose.
        transposes = {id(map): map.transposed() for step in self._steps for map in step.maps}
        steps = [
            Step(source, target, [transposes[id(map)] for map in reversed(maps)])
            for target, source, maps in reversed(self._steps)
        ]
        program = Program(self.dimension, self._outputs, steps, self._inputs)
        program.transposed = self
        return program

    def evaluate(self, xp: Backend, arrays: Sequence[Tensor]) -> list[Tensor]:
        """Carries out the steps. It leaves the given arrays as they are."""
        values = dict(zip(self._inputs, arrays, strict=True))
        borrowed = set(self._inputs)
        for step in self._steps:
            target, source, maps = step
            x = values[source]
            for map in maps[:-1]:
                x = map(xp, x)
            is_spent = self._last_use[source] is step and source not in self._outputs
            if target not in values and not maps and is_spent:
                # Nothing needs the source any more, so its array only changes its name.
                values[target] = x
                if source in borrowed:
                    borrowed.add(target)
            elif target not in values:
                values[target] = maps[-1](xp, x) if maps else xp.copy(x)
            else:
                total = xp.copy(values[target]) if target in borrowed else values[target]
                values[target] = maps[-1].add_to(xp, x, total) if maps else xp.add(total, x)
                borrowed.discard(target)
            if is_spent:
                del values[source]
        return [xp.copy(values[x]) if x in borrowed else values[x] for x in self._outputs]
