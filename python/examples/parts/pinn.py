"""A physics-informed network's parts: Fourier features, a gated MLP and balanced loss weights."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from .training import weight_gradient


class FourierFeatures(nn.Module):
    """z → (sin Bz, cos Bz), with a block of fixed normal frequencies B for each scale."""

    def __init__(self, inputs: int, scales: Sequence[float], per_scale: int) -> None:
        super().__init__()
        self.frequencies = torch.cat([s * torch.randn(inputs, per_scale) for s in scales], 1)
        self.size = 2 * self.frequencies.shape[1]

    def forward(self, z: Tensor) -> Tensor:
        phase = z @ self.frequencies
        return torch.cat([phase.sin(), phase.cos()], -1)


class GatedMlp(nn.Module):
    """Encoders U and V of the input are mixed into every layer: h ← U + (V − U) tanh(Wh + b)."""

    def __init__(self, inputs: int, width: int, depth: int, outputs: int) -> None:
        super().__init__()
        self.encoders = nn.Linear(inputs, 2 * width)
        self.gates = nn.ModuleList(nn.Linear(n, width) for n in [inputs] + [width] * (depth - 1))
        self.last = nn.Linear(width, outputs)

    def forward(self, h: Tensor) -> Tensor:
        u, v = torch.tanh(self.encoders(h)).chunk(2, -1)
        gap = v - u
        for gate in self.gates:
            h = torch.addcmul(u, gap, torch.tanh(gate(h)))
        values: Tensor = self.last(h)
        return values


class BalancedSum:
    """Σ wᵢ Lᵢ, where wᵢ follows mean ‖∇L‖ / ‖∇Lᵢ‖, so that every term pulls equally hard."""

    def __init__(self, model: nn.Module, interval: int = 50, memory: float = 0.8) -> None:
        self.model, self.interval, self.memory = model, interval, memory
        self.weights = torch.ones(())

    def __call__(self, terms: Sequence[Tensor], step: int) -> Tensor:
        if step % self.interval == 0:
            norms = torch.stack([weight_gradient(term, self.model).norm() for term in terms])
            self.weights = torch.lerp(norms.mean() / norms, self.weights, self.memory)
        return (self.weights * torch.stack(list(terms))).sum()
