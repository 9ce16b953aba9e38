"""JAX as a Backend."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array as Tensor

from divfree._arrays import Array
from divfree._errors import InputError
from divfree._native.backend import Backend, Constant, is_double
from divfree._native.program import Program


class _Jax(Backend):
    np = jnp

    def precision(self, array: Tensor) -> float:
        if not jnp.issubdtype(array.dtype, jnp.floating):
            raise InputError(f"the array has the type {array.dtype}. Give real floats")
        return float(jnp.finfo(array.dtype).eps)

    def cast(self, values: Any, like: Tensor, is_double: bool) -> Tensor:
        dtype = jax.dtypes.canonicalize_dtype(np.float64 if is_double else np.float32)
        return jnp.asarray(values, dtype)

    def constant(self, constant: Constant, like: Tensor) -> Tensor:
        return jnp.asarray(constant.rounded(is_double(like)))

    def is_traced(self, *arrays: Tensor) -> bool:
        return any(isinstance(array, jax.core.Tracer) for array in arrays)

    def detached(self, array: Tensor) -> Tensor:
        return jax.lax.stop_gradient(array)

    def to_numpy(self, array: Tensor) -> Array:
        return np.asarray(jax.lax.stop_gradient(array))

    def unstack(self, array: Tensor, axis: int) -> Sequence[Tensor]:
        return jnp.unstack(array, axis=axis)

    def sort(self, array: Tensor) -> Tensor:
        return jnp.sort(array, stable=False)

    def pick(self, array: Tensor, indices: Tensor) -> Tensor:
        return jnp.take_along_axis(array, indices, -1)

    def run(self, program: Program, arrays: Sequence[Tensor]) -> Sequence[Tensor]:
        # JAX transposes the steps by itself.
        program.compiled = program.compiled or jax.jit(partial(program.evaluate, self))
        return list(program.compiled(list(arrays)))

    def zeros(self, shape: Sequence[int], like: Tensor) -> Tensor:
        return jnp.zeros(shape, like.dtype)

    def part(self, array: Tensor, axis: int, part: slice) -> Tensor:
        return jax.lax.slice_in_dim(array, part.start, part.stop, axis=axis % array.ndim)

    def copy(self, array: Tensor) -> Tensor:
        return array

    def add(self, total: Tensor, values: Tensor, factors: Tensor | None = None) -> Tensor:
        return total + (values if factors is None else values * factors)

    def add_at(
        self, total: Tensor, axis: int, part: slice, values: Tensor, factors: Tensor | None = None
    ) -> Tensor:
        widths = [(0, 0)] * total.ndim
        widths[axis] = part.start, total.shape[axis] - part.stop
        return total + jnp.pad(values if factors is None else values * factors, widths)

    def matmul(self, matrix: Constant, array: Tensor, from_left: bool) -> Tensor:
        operands = (self.constant(matrix, array), array)[:: 1 if from_left else -1]
        return jnp.matmul(*operands, precision="highest")

    def complex(self, real: Tensor, imaginary: Tensor) -> Tensor:
        return jax.lax.complex(real, imaginary)


JAX = _Jax()
