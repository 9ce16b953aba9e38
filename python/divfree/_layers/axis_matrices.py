"""The core's matrices along the axes of a grid, in the order of the user's points."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from divfree._arrays import Array, Shape
from divfree._layers.framework import Framework
from divfree._layout import Layout
from divfree._native.backend import Constant, Tensor

# The row, column and value of each entry, by the letter of the axis.
Sparse: TypeAlias = Mapping[str, Sequence[tuple[int, int, float]]]
Matrices: TypeAlias = dict[str, Constant]


def in_stored_order(array: Array, letter: str, layout: Layout) -> Array:
    """A vector or a matrix along an axis, turned round if the user's coordinates descend."""
    return np.flip(array).copy() if letter in layout.descending else array


def dense(matrices: Sparse, layout: Layout, **shapes: Shape) -> Matrices:
    """A matrix is square, unless `shapes` says otherwise under its letter."""
    result = {}
    for letter, entries in matrices.items():
        matrix = np.zeros(shapes.get(letter, layout.extents(letter * 2)))
        for row, column, value in entries:
            matrix[row, column] = value
        result[letter] = Constant(in_stored_order(matrix, letter, layout))
    return result


def product(framework: Framework, matrices: Matrices, values: Tensor, axes: str) -> Tensor:
    """Applies each matrix along its axis. Those that shrink the array come first."""
    for letter in sorted(matrices, key=lambda a: -np.diff(matrices[a].values.shape).item()):
        place, last = (axes.index(letter),), (len(axes) - 1,)
        lines = framework.np.moveaxis(values, place, last)
        lines = framework.matmul(matrices[letter], lines, from_left=False)
        values = framework.np.moveaxis(lines, last, place)
    return values
