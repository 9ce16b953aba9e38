"""Kepler orbits with GM = 1 that start at (1, 0) with velocity (0, L), and networks for them.

Positions and velocities have the shape (orbit, time, 2).
"""

import torch
from torch import Tensor, nn

from .training import gradient, mean_square, slopes, tanh_network

STEP = 0.05
TIMES = STEP * torch.arange(301, dtype=torch.float64)
LOWEST, HIGHEST = 1.0, 1.2  # The range of L. The eccentricity is L² − 1.


def kepler(momentum: Tensor, times: Tensor = TIMES) -> Tensor:
    e = momentum.double()[:, None] ** 2 - 1
    a = 1 / (1 - e)
    anomaly = mean = times / a**1.5
    for _ in range(8):  # Newton's method on Kepler's equation.
        anomaly = anomaly - (anomaly - e * anomaly.sin() - mean) / (1 - e * anomaly.cos())
    return torch.stack([a * (anomaly.cos() - e), a * (1 - e**2).sqrt() * anomaly.sin()], -1)


class PathNetwork(nn.Module):
    """(L, t) → position."""

    def __init__(self) -> None:
        super().__init__()
        self.network = tanh_network([2, 64, 64, 64, 2])

    def forward(self, momentum: Tensor, time: Tensor) -> Tensor:
        scaled = [2 * (momentum - LOWEST) / (HIGHEST - LOWEST) - 1, 8 * time / float(TIMES[-1]) - 4]
        position: Tensor = self.network(torch.stack(scaled, -1))
        return position

    def loss(self, momentum: Tensor, time: Tensor, triples: Tensor) -> Tensor:
        return mean_square(self(momentum, time) - triples[:, 1])

    def orbits(self, momentum: Tensor) -> tuple[Tensor, Tensor]:
        momentum, time = torch.meshgrid(momentum, TIMES.float(), indexing="ij")
        time = time.clone().requires_grad_()
        position = self(momentum, time)
        return position.detach(), slopes(position, time).detach()


class ForceNetwork(nn.Module):
    """Position → force, with no structure. Orbits come from the leapfrog method."""

    def __init__(self, dimensions: int = 2) -> None:
        super().__init__()
        self.network = tanh_network([dimensions, 64, 64, 64, dimensions])

    def forward(self, position: Tensor) -> Tensor:
        force: Tensor = self.network(position)
        return force

    def loss(self, momentum: Tensor, time: Tensor, triples: Tensor) -> Tensor:
        """The second difference of three successive positions is the force that leapfrog needs."""
        return mean_square(self(triples[:, 1]) - triples.diff(2, dim=1)[:, 0] / STEP**2)

    def orbits(self, momentum: Tensor) -> tuple[Tensor, Tensor]:
        """Integrates orbits in float64, so that rounding hides no drift."""
        self.double()
        x = kepler(momentum, TIMES[:1])[:, 0]
        v = momentum.double()[:, None] * torch.tensor([0, 1])
        force, states = self(x).detach(), [(x, v)]
        for _ in TIMES[1:]:
            halfway = v + STEP / 2 * force
            x = x + STEP * halfway
            force = self(x).detach()
            v = halfway + STEP / 2 * force
            states.append((x, v))
        positions, velocities = zip(*states, strict=True)
        return torch.stack(positions, 1), torch.stack(velocities, 1)


class EnergyNetwork(ForceNetwork):
    """The force is −∇V(|x|). It is central, so leapfrog keeps x × v exactly."""

    def __init__(self) -> None:
        super().__init__(dimensions=1)

    def forward(self, position: Tensor) -> Tensor:
        x = position.detach().requires_grad_()
        return -gradient(self.network(x.norm(dim=-1, keepdim=True) - 1.5), x)
