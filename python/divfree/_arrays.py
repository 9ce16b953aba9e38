"""Converts the user's arrays to float64 for the core, and its results back to the user's type."""

from collections.abc import Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from divfree._errors import InputError

Array: TypeAlias = NDArray[Any]
Shape: TypeAlias = tuple[int, ...]
# A field is one array, or a tuple with an array for each component.
Field = TypeVar("Field", Array, tuple[Array, ...])
FieldLike: TypeAlias = ArrayLike | tuple[ArrayLike, ...]
FieldShape: TypeAlias = Sequence[int] | Sequence[Sequence[int]]


def real(values: ArrayLike, name: str) -> Array:
    """Returns an array of floats, with NaN for masked values. `name` is the keyword, for errors."""
    array = np.asanyarray(values)
    if array.dtype.kind not in "fiub":
        raise InputError(f"`{name}` has the type {array.dtype}. Give real numbers")
    floats = array if array.dtype.kind == "f" else array.astype(np.float64)
    return np.asarray(np.ma.filled(floats, np.nan))


def double(array: Array) -> Array:
    return np.require(array, np.float64, "A")


def arrays_of(field: FieldLike, name: str) -> list[Array]:
    parts = field if isinstance(field, tuple) else (field,)
    return [real(part, name) for part in parts]


def shapes_of(shape: FieldShape) -> list[Shape]:
    """Lists the shape of each array of a field, given one shape or one for each component."""
    table = np.atleast_2d(np.asarray(shape, dtype=object))
    if table.ndim != 2 or not all(isinstance(n, int | np.integer) and n >= 0 for n in table.flat):
        raise InputError(f"{shape} is no shape. Give the field's, or one for each component")
    return [tuple(map(int, row)) for row in table]


def precision(arrays: Sequence[Array]) -> float:
    """The relative rounding error of the coarsest of the arrays' types, and at least float64's."""
    return max([2.0**-52, *(float(np.finfo(array.dtype).eps) for array in arrays)])


def result_type(arrays: Sequence[Array]) -> type[np.floating[Any]]:
    """The type of results. float16 is too coarse to hold a constraint, so it becomes float32."""
    return np.float32 if all(array.itemsize <= 4 for array in arrays) else np.float64


def stored_like(results: Sequence[Array], given: Sequence[Array]) -> list[Array]:
    try:
        with np.errstate(over="raise"):
            return [result.astype(result_type(given), copy=False) for result in results]
    except FloatingPointError:
        raise InputError("the result is out of the range of float32. Give float64") from None


def packed(arrays: Sequence[Array]) -> Any:
    """Returns a field as the user sees it. This undoes `arrays_of`."""
    return arrays[0] if len(arrays) == 1 else tuple(arrays)


def broadcast(array: Array, shape: Shape, name: str) -> Array:
    try:
        return np.broadcast_to(array, shape)
    except ValueError:
        raise InputError(f"`{name}` has the shape {array.shape}. Give it {shape}") from None


def require_finite(arrays: Sequence[Array], name: str) -> None:
    for array in arrays:
        if not np.isfinite(array).all():
            place = tuple(np.argwhere(~np.isfinite(array))[0].tolist())
            raise InputError(f"`{name}` is not finite at the index {place}. Repair it")
