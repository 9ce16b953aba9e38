"""PyTorch as the layers see it, and the module that they derive from."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.forward_ad import unpack_dual
from torch.utils._pytree import tree_map_only

from divfree._layers.core_map import Call, no_derivative_by_solid
from divfree._layers.framework import Framework
from divfree._layers.recipe import FromRecipe, follow, recall
from divfree._native.torch_backend import TorchBackend
from divfree.torch._operator import call_core


class Torch(Framework, TorchBackend):
    """A call that `is_compiled` counts as traced, even if the compiler only replays it."""

    def __init__(self, is_compiled: bool) -> None:
        self._is_compiled = is_compiled

    def is_traced(self, *arrays: Tensor) -> bool:
        return self._is_compiled or super().is_traced(*arrays)

    def array(self, values: Any, like: Tensor | None = None) -> Tensor:
        if like is None:
            return torch.as_tensor(values)
        is_typed = isinstance(values, Tensor) and values.is_floating_point()
        return torch.as_tensor(values, dtype=None if is_typed else like.dtype, device=like.device)

    def bind(self, call: Call, tensors: Sequence[Tensor]) -> list[Tensor]:
        # The operator's rule for forward mode cannot tell a missing tangent from one of zeros.
        if any(dual.tangent is not None for dual in map(unpack_dual, tensors[call.count :])):
            raise no_derivative_by_solid("solid.detach()")
        return call_core(call, tensors)


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def run(recipe: str, method: str, is_compiled: bool, arguments: tuple[Any, ...]) -> Any:
    """torch.compile traces the tensor operations of this function, and not its Python."""
    results = recall(recipe).run(Torch(is_compiled), method, *arguments)
    return tree_map_only(Tensor, Tensor.contiguous, results)


def promoted(values: Tensor) -> Tensor:
    """Integers and truth values become float64, as they do in the NumPy functions."""
    return values if values.is_floating_point() or values.is_complex() else values.double()


class Module(torch.nn.Module):
    def _hold(self, layer: FromRecipe) -> None:
        self._layer, self._recipe = layer, layer.recipe

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the recipe, and so names no code but the layer's class."""
        state: dict[str, Any] = super().__getstate__()  # type: ignore[no-untyped-call]
        del state["_layer"]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        from divfree.torch._release_0_1 import upgraded  # That module imports this one.

        layer = follow(state["_recipe"]) if "_recipe" in state else upgraded(type(self), state)
        super().__setstate__(state)  # type: ignore[no-untyped-call]
        self._hold(layer)

    def _run(self, method: str, *arguments: Any) -> Any:
        tensors = tree_map_only(np.ndarray, lambda array: torch.from_numpy(array.copy()), arguments)
        field = tree_map_only(Tensor, promoted, tensors[0])
        return run(self._recipe, method, torch.compiler.is_compiling(), (field, *tensors[1:]))
