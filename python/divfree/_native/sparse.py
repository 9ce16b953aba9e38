"""The core's stencils in NumPy, with the little algebra that setting a program up needs."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from divfree import _core
from divfree._arrays import Array


@dataclass(frozen=True)
class Sparse:
    """A matrix, as the row, column and value of each entry. No two entries share a place."""

    shape: tuple[int, int]
    rows: Array
    columns: Array
    values: Array

    @classmethod
    def of(cls, stencil: _core.Stencil) -> Self:
        rows, columns, values = np.reshape(stencil.entries(), (-1, 3)).T
        return cls(stencil.shape, rows.astype(int), columns.astype(int), values)

    @classmethod
    def from_dense(cls, matrix: Array) -> Self:
        rows, columns = np.nonzero(matrix)
        return cls(matrix.shape, rows, columns, matrix[rows, columns])

    @classmethod
    def selection(cls, picked: Array, length: int) -> Self:
        """The matrix that picks some entries of a vector."""
        return cls((len(picked), length), np.arange(len(picked)), picked, np.ones(len(picked)))

    @classmethod
    def identity(cls, length: int) -> Self:
        return cls.selection(np.arange(length), length)

    def scaled(self, factors: ArrayLike) -> Self:
        """Multiplies by a number, or each row by its own."""
        by_row = np.broadcast_to(factors, self.shape[0])
        return replace(self, values=self.values * by_row[self.rows])

    def transposed(self) -> Self:
        return type(self)(self.shape[::-1], self.columns, self.rows, self.values)

    def outer(self, row: Self) -> Self:
        """The product of this single column and a single row."""
        rows, columns = np.meshgrid(self.rows, row.columns, indexing="ij")
        values = np.outer(self.values, row.values).ravel()
        return type(self)((self.shape[0], row.shape[1]), rows.ravel(), columns.ravel(), values)

    def __add__(self, other: Self) -> Self:
        places = np.concatenate([m.rows * self.shape[1] + m.columns for m in (self, other)])
        distinct, numbers = np.unique(places, return_inverse=True)
        values = np.bincount(numbers, np.concatenate([self.values, other.values]))
        rows, columns = np.divmod(distinct, self.shape[1])
        return type(self)(self.shape, rows, columns, values)

    def __matmul__(self, matrix: Array) -> Array:
        result = np.zeros((self.shape[0], matrix.shape[1]))
        np.add.at(result, self.rows, self.values[:, None] * matrix[self.columns])
        return result

    def by_differences(self) -> tuple[Self, Self] | None:
        """Factors this as weights @ differences, unless a row does not sum to zero.

        Each row of `differences` subtracts two values that are neighbours in a row of this matrix.
        """
        sums, sizes = (np.bincount(self.rows, x) for x in (self.values, abs(self.values)))
        if not sizes.any() or (abs(sums) > 1e-13 * sizes).any():
            return None
        order = np.lexsort((self.columns, self.rows))
        rows, columns = self.rows[order], self.columns[order]
        lines = np.split(self.values[order], np.flatnonzero(np.diff(rows)) + 1)
        # Summation by parts: a difference's weight is minus the sum of the entries before it.
        weights = -np.concatenate([np.cumsum(line) for line in lines])
        lower = np.flatnonzero(np.diff(rows) == 0)
        # Pairs with one gap follow each other, so that both factors have few diagonals.
        length = self.shape[1]
        keys = np.diff(columns)[lower] * length + columns[lower]
        pairs, numbers = np.unique(keys, return_inverse=True)
        gaps, starts = np.divmod(pairs, length)
        return (
            type(self)((self.shape[0], len(pairs)), rows[lower], numbers, weights[lower]),
            self.selection(starts + gaps, length) + self.selection(starts, length).scaled(-1),
        )

    def dense(self) -> Array:
        matrix = np.zeros(self.shape)
        matrix[self.rows, self.columns] = self.values
        return matrix

    def diagonal(self) -> Array | None:
        """The diagonal, if the matrix is square and has no other entries."""
        if self.shape[0] != self.shape[1] or (self.rows != self.columns).any():
            return None
        return np.bincount(self.rows, self.values, self.shape[0])
