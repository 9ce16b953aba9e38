"""Lets PyTorch call and differentiate the maps of the core, which work on NumPy arrays."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from divfree._affine import Affine, Map
from divfree._arrays import Array
from divfree._errors import InputError
from divfree._layout import Layout


def result_type(tensor: Tensor) -> torch.dtype:
    """The type of a result. Half precision cannot hold a constraint, so it becomes float32."""
    if not tensor.is_floating_point():
        raise InputError(f"the tensor has the type {tensor.dtype}. Give real floats")
    return torch.promote_types(tensor.dtype, torch.float32)


def to_numpy(tensor: Tensor) -> Array:
    return tensor.to(result_type(tensor)).numpy(force=True)


def double(values: Any, like: Tensor) -> Tensor:
    """Returns the values as float64 on the device of `like`. A tensor keeps its gradient."""
    return torch.as_tensor(values, dtype=torch.float64, device=like.device)


def along(matrix: Array, values: Tensor, dimension: int) -> Tensor:
    """Applies a matrix along one dimension of a float64 tensor."""
    return (values.movedim(dimension, -1) @ double(matrix, values).T).movedim(-1, dimension)


def placed(values: Tensor, letters: str, layout: Layout) -> Tensor:
    """Arranges a tensor whose axes are `letters` to broadcast against the layout's arrays."""
    order = [letters.index(letter) for letter in layout.axes if letter in letters]
    index = tuple(slice(None) if letter in letters else None for letter in layout.axes)
    return values.permute(order)[index]


class _Apply(torch.autograd.Function):
    """Applies an affine map. Its derivatives are such maps too, so every order of them works."""

    @staticmethod
    def forward(affine: Affine, *tensors: Tensor) -> tuple[Tensor, ...]:
        results = affine.value([to_numpy(tensor) for tensor in tensors])
        return tuple(torch.from_numpy(result).to(tensors[0].device) for result in results)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        ctx.affine = inputs[0]

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        return None, *apply(ctx.affine.adjoint(), gradients)

    @staticmethod
    def jvp(ctx: Any, *tangents: Tensor) -> tuple[Tensor, ...]:
        return apply(ctx.affine.derivative(), tangents[1:])


def constant(function: Map, tensors: Sequence[Tensor]) -> tuple[Tensor, ...]:
    """Calls a function on the tensors' values, and gives its results no gradient.

    Unlike a plain conversion to NumPy, this also works inside the transforms of `torch.func`.
    """
    return apply(Affine(function, function, function), [tensor.detach() for tensor in tensors])


def apply(affine: Affine, tensors: Sequence[Tensor]) -> tuple[Tensor, ...]:
    return tuple(_Apply.apply(affine, *tensors))
