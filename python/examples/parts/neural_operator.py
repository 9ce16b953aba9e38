"""A small Fourier neural operator that steps (u, v, ρ) on a periodic square."""

import torch
from torch import Tensor, nn


def pointwise(linear: nn.Linear, h: Tensor) -> Tensor:
    """Mixes the channels of (sample, channel, x, y) without moving that axis."""
    mixed = torch.baddbmm(linear.bias[:, None], linear.weight.expand(len(h), -1, -1), h.flatten(2))
    return mixed.reshape(len(h), -1, *h.shape[2:])


class Waves:
    """Functions of the wave vectors of a square grid."""

    def __init__(self, size: int) -> None:
        lines = torch.fft.fftfreq(size, 1 / size), torch.fft.rfftfreq(size, 1 / size)
        kx, ky = torch.meshgrid(*lines, indexing="ij")
        length, angle = torch.hypot(kx, ky), torch.atan2(ky, kx)
        self.lengths, self.length_index = torch.unique(length, return_inverse=True)
        # The data has too little energy in short waves to teach the network to damp them.
        self.low_pass = torch.exp(-((length / 13) ** 8))
        turns = [(length > 0) * f(2 * angle) for f in (torch.cos, torch.sin)]
        basis = torch.stack([torch.ones_like(kx), *turns, 1j * kx, 1j * ky], -1)
        self.basis = torch.view_as_real(basis * self.low_pass[..., None])


def filtered(h: Tensor, gains: Tensor) -> Tensor:
    values: Tensor = torch.fft.irfft2(gains * torch.fft.rfft2(h))
    return values


class Filter(nn.Module):
    """Multiplies each channel's modes by a sum of 1, cos 2θ, sin 2θ, i k_x and i k_y, where θ is
    the angle of k. The coefficients are a small network of |k|, so they suit any grid."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.network = nn.Sequential(nn.Linear(1, 16), nn.Tanh(), nn.Linear(16, 5 * width))

    def forward(self, h: Tensor, waves: Waves) -> Tensor:
        # Only the few distinct lengths pass through the network.
        table = self.network(waves.lengths.log1p()[:, None] - 1)
        coefficients = table[waves.length_index].unflatten(-1, (-1, 5))
        gains = torch.view_as_complex(coefficients @ waves.basis).movedim(-1, 0)
        return filtered(h, gains)


class FourierLayer(nn.Module):
    """Multiplies filtered channels by gates, as advection multiplies slopes by speeds."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.filter = Filter(width)
        self.gates, self.mix = nn.Linear(width, width), nn.Linear(width, width)

    def forward(self, h: Tensor, waves: Waves) -> Tensor:
        return h + pointwise(self.mix, self.filter(h, waves) * pointwise(self.gates, h).tanh())


class NeuralOperator(nn.Module):
    def __init__(self, size: int, width: int = 20, depth: int = 2) -> None:
        super().__init__()
        self.lift, self.lower = nn.Linear(3, width), nn.Linear(width, 3)
        self.layers = nn.ModuleList(FourierLayer(width) for _ in range(depth))
        self.last_filter = Filter(width)  # The pressure term is a filtered product of velocities.
        self.waves = Waves(size)
        self.mean = torch.tensor([0.0, 0.0, 1.0])[:, None, None]
        self.deviation = torch.tensor([0.5, 0.5, 0.25])[:, None, None]

    def forward(self, state: Tensor) -> Tensor:
        h = pointwise(self.lift, (state - self.mean) / self.deviation)
        for layer in self.layers:
            h = layer(h, self.waves)
        change = pointwise(self.lower, h + self.last_filter(h, self.waves))
        return filtered(state + 0.2 * self.deviation * change, self.waves.low_pass)
