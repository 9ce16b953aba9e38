"""The operator divfree::core, through which PyTorch calls the maps of the core.

Its arguments say all that there is to say about a call, so a graph that holds it is complete.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from divfree._layers.core_map import Call, no_derivative_by_solid
from divfree._layers.recipe import recall

LIBRARY = torch.library.Library("divfree", "DEF")  # type: ignore[no-untyped-call]
LIBRARY.define(  # type: ignore[no-untyped-call]
    "core(Tensor[] tensors, str recipe, str mode, int count, bool raises) -> Tensor[]",
    tags=[torch.Tag.cudagraph_unsafe],
)


def call_core(call: Call, tensors: Sequence[Tensor]) -> list[Tensor]:
    arguments = call.core_map.recipe, call.mode, call.count, call.raises
    return list(torch.ops.divfree.core(list(tensors), *arguments))


class Differentiable(torch.autograd.Function):
    """The operator's rules for reverse mode, forward mode and vmap."""

    @staticmethod
    def forward(call: Call, *tensors: Tensor) -> tuple[Tensor, ...]:
        with torch._C._AutoDispatchBelowAutograd():
            return tuple(call_core(call, tensors))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        ctx.call, *tensors = inputs
        ctx.save_for_backward(*tensors[ctx.call.varying :])
        ctx.save_for_forward(*tensors[ctx.call.varying :])

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        if any(ctx.needs_input_grad[1 + ctx.call.varying :]):
            raise no_derivative_by_solid("solid.detach()")
        fixed = ctx.saved_tensors
        return None, *call_core(ctx.call.adjoint(), gradients + fixed), *[None] * len(fixed)

    @staticmethod
    def jvp(ctx: Any, _: None, *tangents: Tensor) -> tuple[Tensor, ...]:
        varying = tangents[: ctx.call.varying]
        return tuple(call_core(ctx.call.derivative(), [*varying, *ctx.saved_tensors]))

    @staticmethod
    def vmap(info: Any, places: Any, call: Call, *tensors: Tensor) -> tuple[Any, int]:
        """The mapped axis joins that of the samples."""
        stacks = [
            tensor.expand(info.batch_size, *tensor.shape) if at is None else tensor.movedim(at, 0)
            for tensor, at in zip(tensors, places[1:], strict=True)
        ]
        results = call_core(replace(call, raises=False), [stack.flatten(0, 1) for stack in stacks])
        return tuple(torch.unflatten(v, 0, stacks[0].shape[:2]) for v in results), 0


def with_rules(tensors: list[Tensor], recipe: str, *settings: Any) -> list[Tensor]:
    return list(Differentiable.apply(Call(recall(recipe), *settings), *tensors))


def empty_results(tensors: list[Tensor], recipe: str, *settings: Any) -> list[Tensor]:
    call, first = Call(recall(recipe), *settings), tensors[0]
    dtype = torch.float64 if call.core_map.is_wide else first.dtype
    return [first.new_empty(shape, dtype=dtype) for shape in call.result_shapes(first.shape[:2])]


def compute(tensors: list[Tensor], recipe: str, *settings: Any) -> list[Tensor]:
    arrays = Call(recall(recipe), *settings)([tensor.numpy(force=True) for tensor in tensors])
    results = empty_results(tensors, recipe, *settings)
    for result, array in zip(results, arrays, strict=True):
        result.copy_(torch.from_numpy(array))
    return results


torch.library.impl("divfree::core", "default", compute, lib=LIBRARY)
torch.library.register_fake("divfree::core", empty_results, lib=LIBRARY)
# torch.library.register_autograd has no forward mode, and does not serve torch.func. These two keys
# are where autograd and the transforms of torch.func first meet an operator.
for key in "Autograd", "FuncTorchDynamicLayerFrontMode":
    torch.library.impl("divfree::core", key, with_rules, lib=LIBRARY)
