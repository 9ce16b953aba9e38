"""The layer EnforceValues."""

from typing import Any

import numpy as np

from divfree._layers.axis_matrices import Matrices, dense, product
from divfree._layers.channels import Channels
from divfree._layers.framework import Framework
from divfree._layers.options import ValuesOptions
from divfree._layers.set_up import SetUp
from divfree._native.backend import Constant, Tensor, is_double
from divfree._options import grid_keywords, refuse_scheme
from divfree._values import Enforcer

CONDITIONS = ("boundary", "neumann", "initial", "dt", "time", "blend", "blend_time")


class ValuesSetUp(SetUp):
    """The blend is affine. The core gives matrices along the axes, and its image of zero."""

    options = ValuesOptions
    free = "n"

    def __init__(self, channels: Channels, keywords: dict[str, Any]) -> None:
        super().__init__(channels, keywords)
        refuse_scheme(keywords, "the blend takes no divergence")
        conditions = {name: keywords.pop(name, None) for name in CONDITIONS}
        enforcer = Enforcer(self.layout, grid_keywords(keywords, self.layout.axes), **conditions)
        layout = enforcer.layout.with_frames(1, *enforcer.layout.extents("t"))
        self._matrices = dense(enforcer.core.factors(), layout)
        zero, offset = np.zeros((2, *layout.shapes[0]))
        enforcer.core.apply(layout.views([zero]), layout.views([offset]))
        self._offset = Constant(offset)

        # Each side with a Neumann condition adds a correction, as the core's SideFactors describe.
        self._sides = []
        for letter, read, guard, levels in enforcer.core.slope_factors():
            (count,) = layout.extents(letter)
            inward, on_side, outward = ({letter: s} for s in ((1, count), (1, 1), (count, 1)))
            pairs = [
                (dense(part, layout, **on_side), dense(lift, layout, **outward))
                for part, lift in levels
            ]
            self._sides.append(
                (dense(read, layout, **inward), dense(guard, layout, **on_side), pairs)
            )

    def enforce(self, framework: Framework, field: list[Tensor]) -> Any:
        def apply(matrices: Matrices, values: Tensor) -> Tensor:
            return product(framework, matrices, values, self.layout.axes)

        stored = [framework.wide(field[0], field[0])]
        u = apply(self._matrices, self.channels.physical(framework, stored)[0])
        for read, guard, levels in self._sides:
            excess = apply(guard, apply(read, u))
            for part, lift in levels:
                share = apply(part, excess)
                u, excess = u - apply(lift, share), excess - share
        result = self.channels.restored(
            framework, [u + framework.constant(self._offset, u)], stored
        )
        return framework.cast(result[0], u, is_double(field[0]))
