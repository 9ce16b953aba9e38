"""Prescribed values as a layer."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from divfree._options import GridOptions
from divfree._values import Blend
from divfree.torch._bridge import along, double, result_type


class EnforceValues(torch.nn.Module):
    """Exact boundary values, initial values and periodic ends, as `divfree.enforce_values`.

    Only the number of samples may differ from `shape`.
    """

    def __init__(
        self,
        shape: Sequence[int],
        *,
        axes: str,
        boundary: str | float | None = None,
        initial: str | float | None = None,
        dt: float | None = None,
        time: ArrayLike | None = None,
        blend: float = 0.25,
        blend_time: float = 0.25,
        **grid: Unpack[GridOptions],
    ) -> None:
        super().__init__()
        blender = Blend(
            [tuple(shape)], axes, (boundary, initial), (dt, time), (blend, blend_time), grid
        )
        self._layout = layout = blender.layout.with_frames(1, len(blender.times))
        # The blend is affine: its image of zero, plus a matrix along each axis.
        self._offset = blender.apply([np.zeros(layout.shapes[0])])[0]
        self._matrices = {a: np.ascontiguousarray(m) for a, m in blender.factors().items()}

    def forward(self, u: Tensor) -> Tensor:
        self._layout.fitted([tuple(u.shape)], free="n")
        values = double(u, u)
        for letter, matrix in self._matrices.items():
            values = along(matrix, values, self._layout.axes.index(letter))
        return (values + double(self._offset, u)).to(result_type(u))
