"""A layer that prescribes values."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from divfree._layout import Layout
from divfree._options import GridOptions, grid_keywords
from divfree._values import Enforcer, Expressions
from divfree.torch._axis_matrices import dense
from divfree.torch._bridge import along, double, result_type


class EnforceValues(torch.nn.Module):
    """Makes boundary values, initial values and ends exact, as `divfree.enforce_values` does.

    The values must be on the nodes or centres of a whole grid. Only the number of samples may
    differ from `shape`.
    """

    def __init__(
        self,
        shape: Sequence[int],
        *,
        axes: str,
        boundary: Expressions | None = None,
        initial: Expressions | None = None,
        dt: float | None = None,
        time: ArrayLike | None = None,
        blend: float | None = None,
        blend_time: float | None = None,
        **grid: Unpack[GridOptions],
    ) -> None:
        super().__init__()
        enforcer = Enforcer(
            Layout.parse(axes, [tuple(shape)]),
            grid_keywords(grid, axes),
            boundary=boundary,
            initial=initial,
            dt=dt,
            time=time,
            blend=blend,
            blend_time=blend_time,
        )
        self._layout = layout = enforcer.layout.with_frames(1, *enforcer.layout.extents("t"))
        # The blend is affine. It applies a matrix along each axis, and adds its image of zero.
        self._matrices = dense(enforcer.core.factors(), layout)
        zero, self._offset = np.zeros((2, *layout.shapes[0]))
        enforcer.core.apply(layout.views([zero]), layout.views([self._offset]))

    def forward(self, u: Tensor) -> Tensor:
        self._layout.fitted([tuple(u.shape)], free="n")
        values = double(u, u)
        for letter, matrix in self._matrices.items():
            values = along(matrix, values, self._layout.axes.index(letter))
        return (values + double(self._offset, u)).to(result_type(u))
