"""JAX as a Backend."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from math import prod
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array as Tensor

from divfree._arrays import Array
from divfree._errors import InputError
from divfree._native.backend import Backend, Constant, is_double
from divfree._native.program import Program


@contextmanager
def usual_promotion() -> Iterator[None]:
    """A model may forbid broadcasting and mixed types in its own code. The layers rely on both."""
    with jax.numpy_rank_promotion("allow"), jax.numpy_dtype_promotion("standard"):
        yield


class JaxBackend(Backend):
    np = jnp

    def precision(self, array: Tensor) -> float:
        if not jnp.issubdtype(array.dtype, jnp.floating):
            raise InputError(f"the array has the type {array.dtype}. Give real floats")
        return float(jnp.finfo(array.dtype).eps)  # type: ignore[no-untyped-call]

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

    def _evaluate(self, program: Program, arrays: Sequence[Tensor]) -> list[Tensor]:
        with usual_promotion():  # JAX may trace a derivative after the layer's call has ended.
            return program.evaluate(self, arrays)

    def run(self, program: Program, arrays: Sequence[Tensor]) -> Sequence[Tensor]:
        if program.compiled is None:
            function = jax.custom_jvp(partial(self._evaluate, program))
            # JAX transposes the derivative by itself.
            derivative = partial(self._evaluate, program.derivative)
            function.defjvp(lambda given, tangents: (function(*given), derivative(*tangents)))
            program.compiled = jax.jit(function)
        # XLA's loops are much quicker over one axis of frames than over several.
        frames = arrays[0].shape[: -program.dimension]
        merged = [array.reshape(prod(frames), *array.shape[len(frames) :]) for array in arrays]
        return [result.reshape(*frames, *result.shape[1:]) for result in program.compiled(merged)]

    def zeros(self, shape: Sequence[int], like: Tensor) -> Tensor:
        return jnp.zeros(shape, like.dtype)

    def part(self, array: Tensor, axis: int, part: slice) -> Tensor:
        return jax.lax.slice_in_dim(array, part.start, part.stop, axis=axis % array.ndim)

    def copy(self, array: Tensor) -> Tensor:
        return array

    def compact(self, array: Tensor) -> Tensor:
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
        if jnp.iscomplexobj(array):
            parts = (self.matmul(matrix, part, from_left) for part in (array.real, array.imag))
            return jax.lax.complex(*parts)
        factor = self.constant(matrix, array)
        if not from_left:
            return jnp.matmul(array, factor.T, precision="highest")
        # With a copy of the matrix for each frame, XLA need not transpose the frames.
        if array.shape[-1] >= len(factor) / 4:
            factor = jnp.broadcast_to(factor, (*array.shape[:-2], *factor.shape))
        return jnp.matmul(factor, array, precision="highest")


JAX = JaxBackend()
