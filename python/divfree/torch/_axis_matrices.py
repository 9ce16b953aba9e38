"""The core's matrices along the axes of a grid, in the order of the user's points."""

from collections.abc import Mapping, Sequence

import numpy as np

from divfree._arrays import Array
from divfree._layout import Layout


def in_stored_order(array: Array, letter: str, layout: Layout) -> Array:
    """A vector or a matrix along an axis, turned round if the user's coordinates descend."""
    return np.ascontiguousarray(np.flip(array) if letter in layout.descending else array)


def dense(
    matrices: Mapping[str, Sequence[tuple[int, int, float]]], layout: Layout
) -> dict[str, Array]:
    """Takes the row, column and value of each entry, by the letter of the axis."""
    result = {}
    for letter, entries in matrices.items():
        matrix = np.zeros(layout.extents(letter * 2))
        for row, column, value in entries:
            matrix[row, column] = value
        result[letter] = in_stored_order(matrix, letter, layout)
    return result
