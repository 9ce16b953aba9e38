"""The projection on a whole box, in the order of the core's Projector."""

from collections.abc import Sequence

import numpy as np

from divfree import _core
from divfree._errors import InputError
from divfree._native.backend import Backend, Tensor, working
from divfree._native.frames import Arrangement, spoilt
from divfree._native.held import HeldValues
from divfree._native.poles import make_solver
from divfree._native.program import Program, Step, Variable
from divfree._native.solve import Solver
from divfree._projection import Projector

# An axis that is not uniform and periodic has a dense matrix of modes, found in n³ operations.
LONGEST_DENSE_AXIS = 2049


class NativeProjection:
    """Does what a Projector does, to the arrays of a framework."""

    def __init__(self, projector: Projector, box: _core.BoxFactors) -> None:
        self._projector = projector
        self._frames = Arrangement(projector._geometry.layout, True)
        self._dimension = len(box.axes)
        self._closed_area = 0 if projector._balance else box.closed_area
        # Only these components of any boundary values are read.
        self._fixed = sorted({side.component for side in box.fixed_sides})

        solver = make_solver(box.axes)
        # These are for calls without boundary values, and with them.
        self._programs = [self._make_programs(box, solver, given) for given in ([], self._fixed)]

    def _make_programs(
        self, box: _core.BoxFactors, solver: Solver, given_components: Sequence[int]
    ) -> tuple[Program, Program | None]:
        """The projection, and any program for a closed box's net outflow and imposed values."""
        u = [Variable() for _ in box.axes]
        given = {c: Variable() for c in given_components}
        inputs = [*u, *given.values()]
        steps: list[Step] = []
        held = HeldValues(box, self._frames.shapes[: self._dimension], steps)
        v = held.impose(u, given)
        measuring = None
        if self._closed_area:
            own = list(steps)
            outflow = HeldValues(box, self._frames.shapes[: self._dimension], own).sum_mode(0, v)
            measuring = Program(self._dimension, inputs, own, [outflow, *v])
        held.make_solvable(v)
        held.spread_mismatch(u, v)
        if box.leak_steps:
            balance = Variable()
            steps += solver.balance(v, balance)
            held.spread_leaks(balance, v)
        passes, cheaper, result = solver.passes(v)
        projection = Program(self._dimension, inputs, steps + passes, result, steps + cheaper)
        return projection, measuring

    def __call__(
        self, xp: Backend, u: Sequence[Tensor], boundary_values: Sequence[Tensor] = ()
    ) -> list[Tensor]:
        """Takes and returns the arrays of a field as the user lays them out."""
        self._frames.check(u)
        precision = max(map(xp.precision, boundary_values or u))
        u = working(xp, u)
        held = self._broadcast(xp, boundary_values, u)
        components = self._frames.components(xp, u)
        inputs = components[: self._dimension]
        if held:
            given = self._frames.components(xp, held)
            inputs += [given[c] for c in self._fixed]
        projection, measuring = self._programs[bool(held)]
        v = xp.run(projection, inputs)
        if measuring is not None:
            is_bad = self._has_net_flux(xp, measuring, inputs, precision)
            if xp.is_traced(is_bad):
                v = [spoilt(xp, component, is_bad) for component in v]
            else:
                self._frames.refuse_first(
                    xp,
                    is_bad,
                    u + held,
                    lambda x, _: self._projector._project(x[: len(u)], x[len(u) :], False),
                )
        return self._frames.arrays(xp, [*v, *components[self._dimension :]], u)

    def _broadcast(self, xp: Backend, held: Sequence[Tensor], u: Sequence[Tensor]) -> list[Tensor]:
        if not held:
            return []
        pairs = list(zip(held, u, strict=False))
        fits = all(
            b.ndim <= a.ndim
            and all(m == 1 or m == n for m, n in zip(b.shape[::-1], a.shape[::-1], strict=False))
            for b, a in pairs
        )
        if not fits or len(held) != len(u) or not self._fixed:
            # The projector names the fault.
            self._projector._held_like(*([np.empty(x.shape) for x in field] for field in (u, held)))
            raise InputError("no side holds `boundary_values` under this scheme. Leave them out")
        return [xp.np.broadcast_to(working(xp, [b], u)[0], a.shape) for b, a in pairs]

    def _has_net_flux(
        self, xp: Backend, program: Program, inputs: Sequence[Tensor], precision: float
    ) -> Tensor:
        """Whether more flows out of each frame's closed box than rounding explains."""
        outflow, *v = xp.run(program, [xp.detached(x) for x in inputs])
        space = tuple(range(-self._dimension, 0))
        speeds = [xp.np.amax(abs(component), axis=space, keepdims=True) for component in v]
        speed = xp.np.amax(xp.np.stack(speeds), axis=0)
        # The sum over the sides is itself rounded.
        share = _core.rounding_imbalance(precision) + 4 * xp.precision(outflow)
        return abs(outflow) > share * self._closed_area * speed


def native_projection(projector: Projector) -> NativeProjection | None:
    """None for obstacles, meshes, a density or a weight, and for a dense axis that is too long."""
    box = projector._core.factors(LONGEST_DENSE_AXIS)
    return None if box is None else NativeProjection(projector, box)
