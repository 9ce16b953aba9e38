"""The layer Project."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from divfree import _core
from divfree._arrays import Array, Shape, packed
from divfree._errors import InputError
from divfree._layers.channels import Channels
from divfree._layers.core_map import Arrays, CoreMap, frames_first, in_frames
from divfree._layers.framework import Framework
from divfree._layers.options import ProjectOptions
from divfree._layers.set_up import SetUp
from divfree._layers.solids import BySolid, awaits_solid, solids_of_call
from divfree._layout import Layout
from divfree._native import native_projection
from divfree._native.backend import Tensor
from divfree._projection import Projector

# The direct solve on a box leaves a relative divergence of fewer roundings than this.
DIRECT_ROUNDINGS = 100


class CoreProjection(CoreMap):
    """Its u is a field's arrays, followed by those of any boundary values. A solid is fixed.

    On a box, `native` does the same work by the framework's own operations.
    """

    def __init__(
        self, axes: str, shapes: Sequence[Shape], keywords: dict[str, Any], *solid: Any
    ) -> None:
        layout = in_frames(axes, shapes)
        self.outputs = [shape[2:] for shape in layout.shapes]
        self.inputs = 2 * self.outputs
        self.projectors = BySolid(
            lambda own: Projector(layout.shapes, axes=layout.axes, **own), keywords, *solid
        )
        self.native = None if solid else native_projection(self.projectors.plain)

    def _by_solid(
        self, work: Callable[[Projector, Arrays], list[Array]], arrays: Arrays, fixed: Arrays
    ) -> list[Array]:
        if not fixed:
            return work(self.projectors.plain, arrays)
        frames = fixed[0].shape[:2]
        results = [
            work(self.projectors(fixed[0][n, t]), [a[n : n + 1, t : t + 1] for a in arrays])
            for n, t in np.ndindex(frames)
        ]
        stacks = (np.concatenate(parts) for parts in zip(*results, strict=True))
        return [stack.reshape(*frames, *stack.shape[2:]) for stack in stacks]

    def _project(self, u: Arrays, fixed: Arrays, always_balances: bool) -> list[Array]:
        count = len(self.outputs)
        return self._by_solid(
            lambda projector, own: projector._project(
                own[:count], own[count:], always_balances or projector._balance
            ),
            u,
            fixed,
        )

    def value(self, u: Arrays, fixed: Arrays) -> list[Array]:
        return self._project(u, fixed, False)

    def linear(self, u: Arrays, fixed: Arrays) -> list[Array]:
        """A direction of change need not have fluxes that sum to zero."""
        return self._project(u, fixed, True)

    def transposed(self, gradient: Arrays, fixed: Arrays, count: int) -> list[Array]:
        def work(projector: Projector, own: Arrays) -> list[Array]:
            whole = projector._adjoint(own, False)
            if count == len(own):
                return whole
            # v = A u + B b, and without b it is (A + B) u.
            free = projector._adjoint(own, True)
            return free + [both - part for both, part in zip(whole, free, strict=True)]

        return self._by_solid(work, gradient, fixed)

    def is_spoilt(self, u: Arrays, fixed: Arrays) -> bool:
        count = len(self.outputs)
        try:
            projector = self.projectors(fixed[0][0, 0]) if fixed else self.projectors.plain
        except InputError:
            return super().is_spoilt([], fixed)
        fields = (tuple(u[first : first + count]) for first in range(0, len(u), count))
        return any(np.isnan(projector.divergence(field)).any() for field in fields)


class ProjectionSetUp(SetUp):
    options = ProjectOptions

    def __init__(self, channels: Channels, keywords: dict[str, Any]) -> None:
        super().__init__(channels, keywords)
        if not awaits_solid(keywords):
            self.core_map(CoreProjection)

    @staticmethod
    def reading(
        layout: Layout, keywords: Mapping[str, Any]
    ) -> tuple[_core.FieldKind, Mapping[str, Any]]:
        return _core.FieldKind.vector, keywords

    def _held(self, framework: Framework, field: list[Tensor], values: Any) -> list[Tensor]:
        parts = values if isinstance(values, tuple) else (values,)
        if len(parts) != len(field):
            raise InputError("`boundary_values` is not laid out like the field. Give it alike")
        held = []
        for part, array in zip(parts, field, strict=True):
            own = framework.floats(part, array)
            pairs = zip(own.shape[::-1], array.shape[::-1], strict=False)
            if own.ndim > array.ndim or not all(given in (1, n) for given, n in pairs):
                raise InputError(
                    f"`boundary_values` has the shape {tuple(own.shape)}. Give it "
                    f"{tuple(array.shape)}"
                )
            held.append(framework.np.broadcast_to(own, array.shape))
        return self.channels.physical(framework, held)

    def project(
        self, framework: Framework, field: list[Tensor], boundary_values: Any, *solid: Any
    ) -> Any:
        solids = solids_of_call(framework, field[0], self.layout, self.keywords, *solid)
        u = self.channels.physical(framework, field)
        held = [] if boundary_values is None else self._held(framework, field, boundary_values)
        core_map = self.core_map(CoreProjection, *solids.variant)
        if held:
            core_map.projectors.plain._require_fixed_side()
        axes = self.layout.axes
        given = [framework.arranged(array, axes, frames_first(axes)) for array in u + held]
        tolerance = self.keywords.get("solver_tol", np.inf)
        if core_map.native is None or tolerance < DIRECT_ROUNDINGS * framework.precision(u[0]):
            results = framework.core(core_map, given, solids.fixed)
        else:
            results = core_map.native(framework, given[: len(u)], given[len(u) :])
        v = [framework.arranged(result, frames_first(axes), axes) for result in results]
        return packed(self.channels.restored(framework, v, field))
