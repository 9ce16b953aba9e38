"""JAX as the layers see it, and the class that they derive from."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp

from divfree._layers.core_map import Call
from divfree._layers.framework import Framework
from divfree._layers.layer import Layer
from divfree._layers.recipe import keep
from divfree._native.jax_backend import JaxBackend
from divfree.jax._primitive import CORE


class Jax(Framework, JaxBackend):
    def array(self, values: Any, like: jax.Array | None = None) -> jax.Array:
        array = jnp.asarray(values)
        is_typed = jnp.issubdtype(array.dtype, jnp.inexact) and not array.weak_type
        return array if like is None or is_typed else array.astype(like.dtype)

    def bind(self, call: Call, tensors: Sequence[jax.Array]) -> list[jax.Array]:
        return list(CORE.bind(*tensors, call=call))


class Function:
    forward: Callable[..., Any]

    def _hold(self, layer: Layer) -> None:
        self._layer = layer
        keep(layer)  # The functions make a layer at each call.

    def _run(self, method: str, *arguments: Any) -> Any:
        return self._layer.run(Jax(), method, *arguments)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self.forward(*arguments, **keywords)
