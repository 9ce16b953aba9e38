"""The optimiser loop, plain networks and derivatives."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn


def minimise(model: nn.Module, loss: Callable[[int], Tensor], steps: int, rate: float) -> None:
    """Adam on loss(step). The rate rises over 5% of the steps, and falls as a cosine."""
    optimiser = torch.optim.Adam(model.parameters(), betas=(0.9, 0.99), fused=True)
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
    """Of one value at each point, with respect to that point."""
    return torch.autograd.grad(values.sum(), points, create_graph=True)[0]


def slopes(values: Tensor, x: Tensor) -> Tensor:
    """Of many values at each x. Jᵀw is linear in w, so its gradient in w gives J in one pass."""
    w = torch.ones_like(values, requires_grad=True)
    return gradient(gradient(values * w, x), w)


def weight_gradient(loss: Tensor, model: nn.Module) -> Tensor:
    """∇loss over all weights as one vector. The graph stays usable."""
    weights = list(model.parameters())
    parts = torch.autograd.grad(loss, weights, retain_graph=True, materialize_grads=True)
    return torch.cat([part.flatten() for part in parts])


def mean_square(values: Tensor) -> Tensor:
    return values.square().mean()
