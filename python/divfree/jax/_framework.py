"""JAX as the layers see it, and the class that they derive from."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp

from divfree._layers.core_map import Call
from divfree._layers.framework import Framework
from divfree._layers.recipe import follow, keep
from divfree._native.jax_backend import JaxBackend, usual_promotion
from divfree.jax._primitive import CORE


class Jax(Framework, JaxBackend):
    def array(self, values: Any, like: jax.Array | None = None) -> jax.Array:
        array = jnp.asarray(values)
        is_typed = jnp.issubdtype(array.dtype, jnp.inexact) and not array.weak_type
        return array if like is None or is_typed else array.astype(like.dtype)

    def bind(self, call: Call, tensors: Sequence[jax.Array]) -> list[jax.Array]:
        return list(CORE.bind(*tensors, call=call))


def promoted(values: Any) -> jax.Array:
    """Integers and truth values become float32, as they do in JAX's own functions."""
    array = jnp.asarray(values)
    return array if jnp.issubdtype(array.dtype, jnp.inexact) else array.astype(jnp.float32)


class Function:
    forward: Callable[..., Any]

    def _hold(self, layer: Any) -> None:
        self._layer = layer
        keep(layer)  # The functions make a layer at each call.

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the recipe, and so names no code but the layer's class."""
        state = dict(vars(self), _recipe=self._layer.recipe)
        del state["_layer"]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._hold(follow(state.pop("_recipe")))
        vars(self).update(state)

    def _run(self, method: str, field: Any, *arguments: Any) -> Any:
        field = tuple(map(promoted, field)) if isinstance(field, tuple) else promoted(field)
        with usual_promotion():
            return self._layer.run(Jax(), method, field, *arguments)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self.forward(*arguments, **keywords)
