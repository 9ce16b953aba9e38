"""The optimiser loop, plain networks and derivatives."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn


def minimise(model: nn.Module, loss: Callable[[int], Tensor], steps: int, rate: float) -> None:
    """Runs Adam on loss(step). The rate rises over 5% of the steps, then falls as a cosine."""
    is_real = not any(weights.is_complex() for weights in model.parameters())
    optimiser = torch.optim.Adam(model.parameters(), betas=(0.9, 0.99), fused=is_real)
    for step in range(steps):
        rise = min(1.0, 20 * (step + 1) / steps)
        optimiser.param_groups[0]["lr"] = rate * rise * math.cos(math.pi / 2 * step / steps) ** 2
        optimiser.zero_grad()
        torch.autograd.backward(loss(step), inputs=list(model.parameters()))
        optimiser.step()


def tanh_network(widths: Sequence[int]) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        linear = nn.Linear(inputs, outputs)
        nn.init.xavier_normal_(linear.weight)
        layers += [linear, nn.Tanh()]
    return nn.Sequential(*layers[:-1])


def gradient(values: Tensor, points: Tensor) -> Tensor:
    """Returns the gradient of the one value at each point, with respect to that point."""
    return torch.autograd.grad(values.sum(), points, create_graph=True)[0]


def slopes(values: Tensor, x: Tensor) -> Tensor:
    """Returns d/dx of many values at each x. With J as their Jacobian, Jᵀw is linear in w, so its
    gradient with respect to w gives J in one pass."""
    w = torch.ones_like(values, requires_grad=True)
    return gradient(gradient(values * w, x), w)


def weight_gradient(loss: Tensor, model: nn.Module) -> Tensor:
    """Returns ∇loss over all weights as one vector, and keeps the graph for later passes."""
    weights = list(model.parameters())
    parts = torch.autograd.grad(loss, weights, retain_graph=True, materialize_grads=True)
    return torch.cat([part.flatten() for part in parts])


def mean_square(values: Tensor) -> Tensor:
    return values.square().mean()
