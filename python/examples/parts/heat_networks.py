"""Networks for u_t = α u_xx on a rod with u(x, 0) = sin πx and cold ends, and their losses.

A network learns α from a code: a sentence's embedding, or the number itself. `codes` has the shape
(wording, α, feature), and a point's `case` indexes its first two axes, flattened.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import divfree.torch
import numpy as np
import torch
from torch import Tensor, nn

from .runge_kutta import interpolation, tableau
from .training import gradient, mean_square, slopes, tanh_network

ALPHAS = (0.01, 0.05, 0.1, 0.2)
DURATION = 5.0
WIDTH, DEPTH = 128, 4


@dataclass
class Points:
    alpha_index: Tensor
    x: Tensor
    t: Tensor

    @staticmethod
    def random(count: int) -> "Points":
        """Draws `count` points for each α."""
        index = torch.arange(len(ALPHAS)).repeat(count)
        return Points(index, torch.rand(len(index)), DURATION * torch.rand(len(index)))

    def first(self, count: int) -> "Points":
        kept = slice(count * len(ALPHAS))
        return Points(self.alpha_index[kept], self.x[kept], self.t[kept])

    @property
    def alpha(self) -> Tensor:
        return torch.tensor(ALPHAS)[self.alpha_index]


def exact(alpha: Tensor, x: Tensor, t: Tensor) -> Tensor:
    return torch.exp(-alpha * torch.pi**2 * t) * torch.sin(torch.pi * x)


def every_case(codes: Tensor) -> Tensor:
    return torch.arange(codes.shape[0] * codes.shape[1])


class Head(nn.Module):
    """4 × 128 tanh units on a code and coordinates. The code's share of the first layer is
    computed once for each sentence, not for each point."""

    def __init__(self, codes: Tensor, coordinates: int, outputs: int) -> None:
        super().__init__()
        self.rest = tanh_network([WIDTH] * DEPTH + [outputs])
        self.from_coordinates = nn.Linear(coordinates, WIDTH)
        self.from_code = nn.Linear(codes.shape[-1], WIDTH, bias=False)
        self.codes = codes
        self.centre = codes.mean((0, 1))
        # Sentences that differ in one number have nearly equal embeddings, so magnify the gaps.
        self.spread = (codes - self.centre).square().mean().sqrt() * codes.shape[-1] ** 0.25

    def forward(self, codes: Tensor, case: Tensor, coordinates: Tensor) -> Tensor:
        shifts = self.from_code((codes.flatten(0, 1) - self.centre) / self.spread)
        values: Tensor = self.rest(torch.tanh(shifts[case] + self.from_coordinates(coordinates)))
        return values


class FieldNetwork(Head):
    """(code, x, t) → u."""

    def __init__(self, codes: Tensor) -> None:
        super().__init__(codes, coordinates=2, outputs=1)

    def values(self, codes: Tensor, case: Tensor, x: Tensor, t: Tensor) -> Tensor:
        return self.forward(codes, case, torch.stack([4 * x - 2, 4 * t / DURATION - 2], -1))[..., 0]

    def at(self, points: Points) -> Tensor:
        """Returns u at the points, each with a training wording that is drawn at random."""
        wording = torch.randint(len(self.codes), points.x.shape)
        case = wording * len(ALPHAS) + points.alpha_index
        return self.values(self.codes, case, points.x, points.t)

    def on_grid(self, codes: Tensor, x: Tensor, t: Tensor) -> Tensor:
        """Returns u with the axes (wording, α, t, x)."""
        t, x = torch.meshgrid(t.float(), x.float(), indexing="ij")
        u = self.values(codes, every_case(codes)[:, None, None], x, t)
        return u.reshape(*codes.shape[:2], *x.shape)

    def data_loss(self, points: Points) -> Tensor:
        return mean_square(self.at(points) - exact(points.alpha, points.x, points.t))

    def residual_loss(self, count: int) -> Tensor:
        points = Points.random(count)
        x, t = points.x.requires_grad_(), points.t.requires_grad_()
        u_x, u_t = torch.autograd.grad(self.at(points).sum(), (x, t), create_graph=True)
        return mean_square(u_t - points.alpha * gradient(u_x, x))

    def conditions_loss(self, count: int) -> Tensor:
        """Returns the loss of the initial and boundary conditions, with half the points for
        each."""
        points = Points.random(count)
        half = len(points.x) // 2
        points.t[:half] = 0
        points.x[half:] = points.x[half:].round()
        return mean_square(self.at(points) - torch.sin(torch.pi * points.x))


def rod_grid(x: Tensor, t: Tensor) -> dict[str, Any]:
    """Returns the keywords that describe fields with the axes (α, t, x) to divfree's layers."""
    grid = {"axes": "n,t,x", "coords": (x.numpy(),), "time": t.numpy(), "location": "nodes"}
    return {"shape": (len(ALPHAS), len(t), len(x)), **grid}


def rod_values(x: Tensor, t: Tensor, reach: float) -> nn.Module:
    """Returns the layer that prescribes the initial and boundary values. Its corrections fade over
    the fraction `reach` of the rod and of the duration."""
    return divfree.torch.EnforceValues(
        boundary="0", initial="sin(pi*x)", blend=reach, blend_time=reach, **rod_grid(x, t)
    )


def rod_residual(x: Tensor, t: Tensor) -> Callable[[Tensor], Tensor]:
    layer = divfree.torch.Residual("u_t - alpha*u_xx", **rod_grid(x, t))
    return lambda u: layer(u, alpha=torch.tensor(ALPHAS))


class PrescribedNetwork(FieldNetwork):
    """A field network whose values on a grid get the initial and boundary values exactly."""

    def __init__(self, codes: Tensor, reach: float) -> None:
        super().__init__(codes)
        self.reach = reach

    def on_grid(self, codes: Tensor, x: Tensor, t: Tensor) -> Tensor:
        u = super().on_grid(codes, x, t)
        prescribed: Tensor = rod_values(x, t, self.reach)(u.flatten(0, 1))
        return prescribed.reshape(u.shape)


class StageNetwork(Head):
    """(code, x) → u at the stages and the end of one Gauss-Legendre step of length 5."""

    def __init__(self, codes: Tensor, stages: int = 8) -> None:
        super().__init__(codes, coordinates=1, outputs=stages + 1)
        self.times, weights = tableau(stages)
        self.weights = torch.tensor(DURATION * weights, dtype=torch.float32)

    def stages(self, codes: Tensor, case: Tensor, x: Tensor) -> Tensor:
        return self.forward(codes, case, 4 * x[..., None] - 2)

    def step_loss(self, count: int) -> Tensor:
        """Uᵢ − Δt Σⱼ aᵢⱼ α Uⱼ″ must be u(x, 0) for every i, and Uᵢ zero at the ends."""
        points = Points.random(count)
        x = points.x.requires_grad_()
        stages = self.stages(self.codes, points.alpha_index, x)
        rates = points.alpha[:, None] * slopes(slopes(stages, x), x)
        start = stages - rates[:, :-1] @ self.weights.T
        ends = self.stages(self.codes, every_case(self.codes)[:, None], torch.arange(2.0))
        return mean_square(start - torch.sin(torch.pi * x.detach())[:, None]) + mean_square(ends)

    def on_grid(self, codes: Tensor, x: Tensor, t: Tensor) -> Tensor:
        """Evaluates the step's collocation polynomial, which passes through u(x, 0) and the
        stages."""
        stages = self.stages(codes, every_case(codes)[:, None], x.float())[..., :-1]
        known = [torch.sin(torch.pi * x).float().expand(len(stages), -1)[..., None], stages]
        matrix = interpolation(np.append(0, self.times), t.numpy() / DURATION)
        values = torch.tensor(matrix, dtype=torch.float32) @ torch.cat(known, -1).mT
        return values.reshape(*codes.shape[:2], len(t), len(x))
