"""Reference solutions: decaying 2-D Navier-Stokes flow on a periodic square, carrying a density.

    ω_t + u·∇ω = ν ∇²ω,    ρ_t + u·∇ρ = κ ∇²ρ,    on [0, 2π)².

The density does not act on the flow. The method is Fourier-Galerkin: products are formed on a grid
that is 3/2 as fine, and steps are classical Runge-Kutta.
"""

import torch
from torch import Tensor

SIZE = 32
SPACING = 2 * torch.pi / SIZE
FRAME_TIME = 0.1
VISCOSITY, DIFFUSIVITY = 0.02, 0.02
SUBSTEPS = 2
FINE = 3 * SIZE // 2

KX, KY = torch.meshgrid(
    torch.fft.fftfreq(FINE, 1 / FINE), torch.fft.rfftfreq(FINE, 1 / FINE), indexing="ij"
)
K2 = KX**2 + KY**2
KEPT = (KX.abs() < SIZE / 2) & (KY < SIZE / 2)
DERIVATIVES = 1j * torch.stack([KX, KY])
BIOT_SAVART = torch.stack([DERIVATIVES[1], -DERIVATIVES[0]]) / K2.clamp(min=1)
DAMPING = torch.tensor([VISCOSITY, DIFFUSIVITY])[:, None, None] * K2


def to_grid(modes: Tensor) -> Tensor:
    values: Tensor = torch.fft.irfft2(modes, norm="forward")
    return values


def rate(modes: Tensor) -> Tensor:
    """Returns d/dt of the Fourier modes of (ω, ρ), with the axes (sample, 2, kx, ky)."""
    velocity = to_grid(BIOT_SAVART * modes[:, :1])
    transport = (velocity[:, None] * to_grid(DERIVATIVES * modes[:, :, None])).sum(2)
    change: Tensor = -(KEPT * torch.fft.rfft2(transport, norm="forward")) - DAMPING * modes
    return change


def state(modes: Tensor) -> Tensor:
    """Returns (u, v, ρ) on the coarse grid, which resolves every mode that is kept."""
    fields = torch.cat([BIOT_SAVART * modes[:, :1], modes[:, 1:]], 1)[..., : SIZE // 2 + 1]
    return to_grid(torch.cat([fields[:, :, : SIZE // 2], fields[:, :, -SIZE // 2 :]], 2))


def random_start(count: int) -> Tensor:
    """Draws large eddies whose velocity components have an rms of 0.5, and a density with mean 1
    and standard deviation 0.25."""
    modes: Tensor = torch.fft.rfft2(torch.randn(count, 2, FINE, FINE), norm="forward")
    modes *= KEPT * (K2 > 0) * torch.exp(-K2 / 8)
    modes[:, 0] *= K2.sqrt()
    fields = state(modes)
    modes[:, :1] *= 0.5 / fields[:, :2].std((1, 2, 3), keepdim=True)
    modes[:, 1:] *= 0.25 / fields[:, 2:].std((1, 2, 3), keepdim=True)
    modes[:, 1, 0, 0] = 1
    return modes


def trajectories(modes: Tensor, steps: int) -> Tensor:
    """Returns the solution, start included, with the axes (sample, time, (u, v, ρ), x, y)."""
    dt = FRAME_TIME / SUBSTEPS
    frames = [state(modes)]
    for _ in range(steps):
        for _ in range(SUBSTEPS):
            a = rate(modes)
            b = rate(modes + dt / 2 * a)
            c = rate(modes + dt / 2 * b)
            modes = modes + dt / 6 * (a + 2 * (b + c) + rate(modes + dt * c))
        frames.append(state(modes))
    return torch.stack(frames, 1)
