"""The linear maps of one array that programs are made of. Each knows its transpose."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from divfree import _core
from divfree._arrays import Array
from divfree._native.backend import Backend, Constant, Tensor


class Map(ABC):
    @abstractmethod
    def __call__(self, xp: Backend, x: Tensor) -> Tensor:
        """The image of x, as a new array."""

    @abstractmethod
    def transposed(self) -> "Map": ...

    def add_to(self, xp: Backend, x: Tensor, total: Tensor) -> Tensor:
        """Adds the image of x to `total`, which it may overwrite."""
        return xp.add(total, self(xp, x))


class Scale(Map):
    """Multiplies by a number, or by an array that broadcasts."""

    def __init__(self, factors: ArrayLike) -> None:
        self._factors = Constant(factors)

    def __call__(self, xp: Backend, x: Tensor) -> Tensor:
        return x * xp.constant(self._factors, x)

    def add_to(self, xp: Backend, x: Tensor, total: Tensor) -> Tensor:
        return xp.add(total, x, xp.constant(self._factors, x))

    def transposed(self) -> Map:
        values = self._factors.values
        return Scale(values.conj()) if np.iscomplexobj(values) else self


class Dense(Map):
    """Applies a real matrix along an axis."""

    def __init__(self, axis: int, matrix: Array) -> None:
        self._axis, self._matrix = axis, matrix
        self._operand = Constant(matrix.T if axis == -1 else matrix)

    def __call__(self, xp: Backend, x: Tensor) -> Tensor:
        if "complex" in str(x.dtype):
            return xp.complex(self(xp, x.real), self(xp, x.imag))
        if self._axis == -1:
            return xp.matmul(self._operand, x, from_left=False)
        before, length, after = (
            x.shape[: self._axis],
            x.shape[self._axis],
            x.shape[self._axis + 1 :],
        )
        result = xp.matmul(self._operand, x.reshape(*before, length, prod(after)), from_left=True)
        return result.reshape(*before, len(self._matrix), *after)

    def transposed(self) -> Map:
        return Dense(self._axis, self._matrix.T)


@dataclass(frozen=True)
class Fourier(Map):
    """The real Fourier transform along some axes, or its inverse.

    The two serve as each other's transposes. That is exact wherever they come in a pair, with maps
    between them that act on each mode alone.
    """

    axes: tuple[int, ...]
    lengths: tuple[int, ...]
    is_inverse: bool = False

    def __call__(self, xp: Backend, x: Tensor) -> Tensor:
        transform = xp.np.fft.irfftn if self.is_inverse else xp.np.fft.rfftn
        return transform(x, self.lengths, self.axes)

    def transposed(self) -> Map:
        return replace(self, is_inverse=not self.is_inverse)


def lying_along(axis: int, values: ArrayLike) -> Array:
    """A vector, shaped to broadcast along an axis."""
    return np.reshape(values, (-1, *[1] * (-1 - axis)))


@dataclass(frozen=True)
class Sparse:
    """A sparse matrix, as the row, column and value of each entry."""

    shape: tuple[int, int]
    rows: Array
    columns: Array
    values: Array

    @classmethod
    def of(cls, stencil: _core.Stencil) -> Self:
        rows, columns, values = np.reshape(stencil.entries(), (-1, 3)).T
        return cls(stencil.shape, rows.astype(int), columns.astype(int), values)

    @classmethod
    def selection(cls, picked: Array, length: int) -> Self:
        """The matrix that picks some entries of a vector."""
        return cls((len(picked), length), np.arange(len(picked)), picked, np.ones(len(picked)))

    def scaled(self, factors: ArrayLike) -> Self:
        """Multiplies by a number, or each row by its own."""
        by_row = np.broadcast_to(factors, self.shape[0])
        return replace(self, values=self.values * by_row[self.rows])

    def transposed(self) -> Self:
        return type(self)(self.shape[::-1], self.columns, self.rows, self.values)

    def __matmul__(self, matrix: Array) -> Array:
        result = np.zeros((self.shape[0], matrix.shape[1]))
        np.add.at(result, self.rows, self.values[:, None] * matrix[self.columns])
        return result

    def as_number(self) -> float | None:
        """The number c, if the matrix is c times the identity to within rounding."""
        is_diagonal = self.shape == (len(self.rows),) * 2 and (self.rows == self.columns).all()
        if is_diagonal and np.allclose(self.values, self.values[0], rtol=1e-15, atol=0):
            return float(self.values[0])
        return None


class Stencil(Map):
    """Applies a sparse matrix along an axis, as one product of slices for each run of entries.

    A run lies on a diagonal, unless the matrix is a single row or column.
    """

    # Entries that are further apart than this are not joined into one run with zeros between.
    LONGEST_GAP = 8

    def __init__(self, axis: int, matrix: Sparse) -> None:
        self._axis, self._matrix = axis, matrix
        self._runs: list[tuple[slice, slice, Constant]] = []
        rows, columns = matrix.rows, matrix.columns
        places = columns if matrix.shape[0] == 1 else rows
        lines = np.zeros_like(rows) if 1 in matrix.shape else columns - rows
        order = np.lexsort((places, lines))
        is_new = (np.diff(lines[order]) != 0) | (np.diff(places[order]) > self.LONGEST_GAP)
        for run in filter(len, np.split(order, np.flatnonzero(is_new) + 1)):
            values = np.bincount(places[run] - places[run[0]], matrix.values[run])
            to, source = (slice(int(i[run[0]]), int(i[run[-1]]) + 1) for i in (rows, columns))
            self._runs.append((to, source, Constant(lying_along(axis, values))))

    def __call__(self, xp: Backend, x: Tensor) -> Tensor:
        shape = list(x.shape)
        shape[self._axis] = self._matrix.shape[0]
        return self.add_to(xp, x, xp.zeros(shape, x))

    def add_to(self, xp: Backend, x: Tensor, total: Tensor) -> Tensor:
        axis = self._axis
        for to, source, constant in self._runs:
            values, factors = xp.part(x, axis, source), xp.constant(constant, x)
            if to.stop - to.start < source.stop - source.start:
                values, factors = (values * factors).sum(axis=axis, keepdims=True), None
            total = xp.add_at(total, axis, to, values, factors)
        return total

    def transposed(self) -> Map:
        return Stencil(self._axis, self._matrix.transposed())


def product(factors: Sequence[Sparse | _core.Stencil | None], scale: float = 1) -> list[Map]:
    """The maps of `scale` times a tensor product, given the matrix along each axis, if any.

    Those that shrink the array come first, and those that enlarge it last.
    """
    matrices = []
    for axis, factor in enumerate(factors, -len(factors)):
        if factor is None:
            continue
        matrix = factor if isinstance(factor, Sparse) else Sparse.of(factor)
        if (number := matrix.as_number()) is None:
            matrices.append((axis, matrix))
        else:
            scale *= number
    if not matrices:
        return [] if scale == 1 else [Scale(scale)]
    (axis, first), *others = sorted(matrices, key=lambda m: m[1].shape[0] / m[1].shape[1])
    return [Stencil(axis, first.scaled(scale)), *(Stencil(*other) for other in others)]
