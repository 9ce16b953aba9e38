"""The primitive through which JAX calls the maps of the core."""

from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from divfree._arrays import Array
from divfree._layers.core_map import Call, no_derivative_by_solid

CORE = Primitive("divfree_core")
CORE.multiple_results = True


def result_types(*arrays: Any, call: Call) -> list[Any]:
    first = arrays[0]
    dtype = jax.dtypes.canonicalize_dtype(np.float64) if call.core_map.is_wide else first.dtype
    return [jax.core.ShapedArray(shape, dtype) for shape in call.result_shapes(first.shape[:2])]


def on_host(call: Call, types: list[Any], arrays: Any) -> list[Array]:
    results = call([np.asarray(array) for array in arrays])
    return [result.astype(own.dtype) for result, own in zip(results, types, strict=True)]


def compute(*arrays: Any, call: Call) -> list[jax.Array]:
    return [jnp.asarray(v) for v in on_host(call, result_types(*arrays, call=call), arrays)]


def compiled(*arrays: Any, call: Call) -> Any:
    types, quiet = result_types(*arrays, call=call), replace(call, raises=False)
    return jax.pure_callback(lambda *given: on_host(quiet, types, given), types, *arrays)


def jvp(arrays: Any, tangents: Any, *, call: Call) -> tuple[Any, Any]:
    if not all(isinstance(tangent, ad.Zero) for tangent in tangents[call.varying :]):
        raise no_derivative_by_solid("jax.lax.stop_gradient(solid)")
    varying = map(ad.instantiate_zeros, tangents[: call.varying])
    changes = CORE.bind(*varying, *arrays[call.varying :], call=call.derivative())
    return CORE.bind(*arrays, call=call), changes


def transpose(gradients: Any, *arrays: Any, call: Call) -> list[Any]:
    fixed = arrays[call.varying :]
    results = CORE.bind(*map(ad.instantiate_zeros, gradients), *fixed, call=call.adjoint())
    return [
        result.astype(array.aval.dtype) if ad.is_undefined_primal(array) else None
        for array, result in zip(arrays, results, strict=False)
    ] + [None] * len(fixed)


def batch(arrays: Any, places: Any, *, call: Call) -> tuple[Any, list[int]]:
    """The mapped axis joins that of the samples."""
    pairs = list(zip(arrays, places, strict=True))
    size = next(array.shape[at] for array, at in pairs if at is not None)
    stacks = [
        jnp.broadcast_to(array, (size, *array.shape)) if at is None else jnp.moveaxis(array, at, 0)
        for array, at in pairs
    ]
    results = CORE.bind(*(jax.lax.collapse(stack, 0, 2) for stack in stacks), call=call)
    return [v.reshape(*stacks[0].shape[:2], *v.shape[1:]) for v in results], [0] * len(results)


CORE.def_impl(compute)
CORE.def_abstract_eval(result_types)
mlir.register_lowering(CORE, mlir.lower_fun(compiled, multiple_results=True))
ad.primitive_jvps[CORE] = jvp
ad.primitive_transposes[CORE] = transpose
batching.primitive_batchers[CORE] = batch
