"""The linear maps of one array that programs are made of. Each knows its transpose."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod

import numpy as np
from numpy.typing import ArrayLike

from divfree import _core
from divfree._arrays import Array
from divfree._native.backend import Backend, Constant, Tensor
from divfree._native.sparse import Sparse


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
        self._axis, self._matrix = axis, Constant(matrix)

    def __call__(self, xp: Backend, x: Tensor) -> Tensor:
        if self._axis == -1:
            return xp.matmul(self._matrix, x, from_left=False)
        before, length, after = (
            x.shape[: self._axis],
            x.shape[self._axis],
            x.shape[self._axis + 1 :],
        )
        result = xp.matmul(self._matrix, x.reshape(*before, length, prod(after)), from_left=True)
        return result.reshape(*before, len(self._matrix.values), *after)

    def transposed(self) -> Map:
        return Dense(self._axis, self._matrix.values.T)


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
        if self.is_inverse:
            return xp.compact(xp.np.fft.irfftn(x, self.lengths, self.axes))
        return xp.np.fft.rfftn(x, self.lengths, self.axes)

    def transposed(self) -> Map:
        return replace(self, is_inverse=not self.is_inverse)


def lying_along(axis: int, values: ArrayLike) -> Array:
    """A vector, shaped to broadcast along an axis."""
    return np.reshape(values, (-1, *[1] * (-1 - axis)))


class Stencil(Map):
    """Applies a sparse matrix along an axis, as one product of slices for each run of entries.

    A run lies on a diagonal, unless the matrix is a single row or column.
    """

    # A diagonal that has more runs than this is taken as one, with zeros in the gaps.
    MOST_RUNS = 4

    def __init__(self, axis: int, matrix: Sparse) -> None:
        self.axis, self.matrix = axis, matrix
        self._runs: list[tuple[slice, slice, Constant]] = []
        rows, columns = matrix.rows, matrix.columns
        places = columns if matrix.shape[0] == 1 else rows
        lines = np.zeros_like(rows) if 1 in matrix.shape else columns - rows
        for line in np.unique(lines):
            entries = np.flatnonzero(lines == line)
            entries = entries[np.argsort(places[entries])]
            runs = np.split(entries, np.flatnonzero(np.diff(places[entries]) > 1) + 1)
            for run in runs if len(runs) <= self.MOST_RUNS else [entries]:
                values = np.bincount(places[run] - places[run[0]], matrix.values[run])
                to, source = (slice(int(i[run[0]]), int(i[run[-1]]) + 1) for i in (rows, columns))
                self._runs.append((to, source, Constant(lying_along(axis, values))))

    def __call__(self, xp: Backend, x: Tensor) -> Tensor:
        if len(self._runs) == 1 and self.matrix.shape[0] > 1:
            ((to, source, factors),) = self._runs
            if to == slice(0, self.matrix.shape[0]):
                return xp.compact(xp.part(x, self.axis, source) * xp.constant(factors, x))
        shape = list(x.shape)
        shape[self.axis] = self.matrix.shape[0]
        return self.add_to(xp, x, xp.zeros(shape, x))

    def add_to(self, xp: Backend, x: Tensor, total: Tensor) -> Tensor:
        axis = self.axis
        for to, source, constant in self._runs:
            values, factors = xp.part(x, axis, source), xp.constant(constant, x)
            if to.stop - to.start < source.stop - source.start:
                values, factors = (values * factors).sum(axis=axis, keepdims=True), None
            total = xp.add_at(total, axis, to, values, factors)
        return total

    def transposed(self) -> Map:
        return Stencil(self.axis, self.matrix.transposed())


def product(factors: Sequence[Sparse | _core.Stencil | None], scale: float = 1) -> list[Map]:
    """The maps of `scale` times a tensor product, given the matrix along each axis, if any.

    Those that shrink the array come first, and those that enlarge it last.
    """
    matrices: list[tuple[int, Sparse]] = []
    diagonals: list[Array] = []
    for axis, factor in enumerate(factors, -len(factors)):
        if factor is None:
            continue
        matrix = factor if isinstance(factor, Sparse) else Sparse.of(factor)
        if (diagonal := matrix.diagonal()) is None:
            matrices.append((axis, matrix))
        elif np.allclose(diagonal, diagonal[0], rtol=1e-15, atol=0):
            scale *= diagonal[0]
        else:
            diagonals.append(lying_along(axis, diagonal))
    matrices.sort(key=lambda pair: pair[1].shape[0] / pair[1].shape[1])
    if matrices:
        matrices[0] = matrices[0][0], matrices[0][1].scaled(scale)
    elif not np.isclose(scale, 1, rtol=1e-15, atol=0):
        diagonals.append(np.array(scale))
    # The diagonals of two axes make one plane of factors.
    planes = [prod(diagonals[:2]), *diagonals[2:]] if diagonals else []
    return [*map(Scale, planes), *(Stencil(axis, matrix) for axis, matrix in matrices)]
