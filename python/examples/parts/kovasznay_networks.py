"""Kovasznay flow, and networks (x, y, Re) → (u, v, p) for it.

Lengths are in units of the wake's period, speeds of the mean flow U, and pressures of ρU². The
steady equations are then u·∇u + ∇p = ∇²u / Re and ∇·u = 0.
"""

import torch
from torch import Tensor, nn

from .pinn import FourierFeatures, GatedMlp
from .training import gradient, mean_square

LOW = torch.tensor([-0.5, -0.5, 15.0])  # x, y, Re
HIGH = torch.tensor([1.0, 1.5, 65.0])


def exact_flow(points: Tensor) -> Tensor:
    """Returns the exact (u, v, p) at the points, along the last axis."""
    x, y, reynolds = points.unbind(-1)
    decay = reynolds / 2 - torch.sqrt(reynolds**2 / 4 + 4 * torch.pi**2)
    wake, phase = torch.exp(decay * x), 2 * torch.pi * y
    u, v = 1 - wake * phase.cos(), decay / (2 * torch.pi) * wake * phase.sin()
    return torch.stack([u, v, (1 - wake**2) / 2], -1)


def inner_points(count: int) -> Tensor:
    return torch.lerp(LOW, HIGH, torch.rand(count, 3))


def side_points(per_side: int) -> Tensor:
    unit = torch.rand(2, 2, per_side, 3)
    for axis in (0, 1):
        unit[axis, 0, :, axis], unit[axis, 1, :, axis] = 0, 1
    return torch.lerp(LOW, HIGH, unit.reshape(-1, 3))


class VelocityNetwork(nn.Module):
    """A network whose outputs are u − 1, v and p."""

    outputs = 3

    def __init__(self) -> None:
        super().__init__()
        self.features = FourierFeatures(2, scales=(1.0, 4.0), per_scale=12)
        self.mlp = GatedMlp(self.features.size + 1, width=32, depth=3, outputs=self.outputs)

    def forward(self, points: Tensor) -> Tensor:
        reynolds = 30 / points[..., 2:] - 1
        return self.mlp.forward(torch.cat([self.features(points[..., :2]), reynolds], -1))

    def flow(self, points: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        u, v, p = self(points).unbind(-1)
        return 1 + u, v, p

    def velocity(self, points: Tensor) -> Tensor:
        return torch.stack(self.flow(points.detach().requires_grad_())[:2], -1)

    def losses(self, inner: Tensor, sides: Tensor) -> list[Tensor]:
        """Returns the losses of the velocity on the sides, of momentum, and of continuity."""
        points = inner.requires_grad_()
        u, v, p = self.flow(points)
        du, dv, dp = (gradient(values, points) for values in (u, v, p))
        momentum = []
        for axis, d in enumerate((du, dv)):
            laplacian = sum(gradient(d[:, a], points)[:, a] for a in (0, 1))
            momentum.append(u * d[:, 0] + v * d[:, 1] + dp[:, axis] - laplacian / points[:, 2])
        misfit = self.velocity(sides) - exact_flow(sides)[:, :2]
        return [mean_square(r) for r in (misfit, torch.stack(momentum), du[:, 0] + dv[:, 1])]


class StreamNetwork(VelocityNetwork):
    """A network for ψ and p. Its velocity (ψ_y, −ψ_x) needs no loss for continuity."""

    outputs = 2

    def stream_and_pressure(self, points: Tensor) -> tuple[Tensor, Tensor]:
        wake, p = self(points).unbind(-1)
        return points[..., 1] + wake / (2 * torch.pi), p

    def flow(self, points: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        stream, p = self.stream_and_pressure(points)
        slope = gradient(stream, points)
        return slope[..., 1], -slope[..., 0], p

    def losses(self, inner: Tensor, sides: Tensor) -> list[Tensor]:
        return super().losses(inner, sides)[:2]
