"""What the routines need of a framework."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from divfree._arrays import Array

if TYPE_CHECKING:
    from divfree._native.program import Program

# An array of either framework.
Tensor: TypeAlias = Any


class Constant:
    """An array from the core, with the copies that backends have made for devices and types."""

    def __init__(self, values: ArrayLike) -> None:
        self.values = np.asarray(values)
        self.copies: dict[Any, Tensor] = {}

    def rounded(self, is_double: bool) -> Array:
        """The values in single or double precision. Integers and truth values stay as they are."""
        single = {"f": np.float32, "c": np.complex64}.get(self.values.dtype.kind)
        return np.array(self.values, None if is_double else single, order="C")


class Backend(ABC):
    """The operations that PyTorch and JAX spell differently.

    `np` is the framework's own module, for those that they spell alike. Axes of space are counted
    from the end, so that any axes may come before them.
    """

    np: Any

    @abstractmethod
    def precision(self, array: Tensor) -> float:
        """The relative rounding of the array's type. Refuses types that are not real floats."""

    @abstractmethod
    def cast(self, values: Any, like: Tensor, is_double: bool) -> Tensor:
        """The values on the device of `like`, in float32, or in float64 if that is to be had."""

    @abstractmethod
    def constant(self, constant: Constant, like: Tensor) -> Tensor:
        """The constant on the device of `like`, and in its precision."""

    @abstractmethod
    def is_traced(self, *arrays: Tensor) -> bool:
        """Whether the values are unknown, so that Python cannot branch on them."""

    @abstractmethod
    def detached(self, array: Tensor) -> Tensor:
        """The same values without derivatives."""

    @abstractmethod
    def to_numpy(self, array: Tensor) -> Array: ...

    @abstractmethod
    def unstack(self, array: Tensor, axis: int) -> Sequence[Tensor]: ...

    @abstractmethod
    def sort(self, array: Tensor) -> Tensor:
        """Sorts along the last axis."""

    @abstractmethod
    def pick(self, array: Tensor, indices: Tensor) -> Tensor:
        """Takes entries along the last axis, with indices of its own for each line."""

    @abstractmethod
    def run(self, program: "Program", arrays: Sequence[Tensor]) -> Sequence[Tensor]:
        """Runs a program, so that every transform of the framework can act on it."""

    # The rest serves programs alone.

    @abstractmethod
    def zeros(self, shape: Sequence[int], like: Tensor) -> Tensor: ...

    @abstractmethod
    def part(self, array: Tensor, axis: int, part: slice) -> Tensor: ...

    @abstractmethod
    def copy(self, array: Tensor) -> Tensor: ...

    @abstractmethod
    def compact(self, array: Tensor) -> Tensor:
        """The same array, with its axes in memory in their own order."""

    @abstractmethod
    def add(self, total: Tensor, values: Tensor, factors: Tensor | None = None) -> Tensor:
        """Returns total + values · factors, and may overwrite `total` with it."""

    @abstractmethod
    def add_at(
        self, total: Tensor, axis: int, part: slice, values: Tensor, factors: Tensor | None = None
    ) -> Tensor:
        """The same for a part of `total` along an axis. Returns the whole."""

    @abstractmethod
    def matmul(self, matrix: Constant, array: Tensor, from_left: bool) -> Tensor:
        """Applies a matrix along the last axis but one if `from_left`, and else along the last.

        The matrix is real. The product has full precision, whatever the global settings.
        """


def is_double(array: Tensor) -> bool:
    return str(array.dtype).endswith(("float64", "complex128"))


def working(xp: Backend, arrays: Sequence[Tensor], like: Sequence[Tensor] = ()) -> list[Tensor]:
    """The arrays in the type of the work, which is float32 unless one of `like` is float64.

    Half precision cannot hold a constraint. By default, `like` is the arrays themselves.
    """
    like = like or arrays
    finest = min(xp.precision(array) for array in like)
    return [xp.cast(array, like[0], finest < 1e-10) for array in arrays]
