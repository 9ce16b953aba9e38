"""Example 4: neuraloperator's FNO steps the flow past a cylinder, which differs in each sample."""

from typing import Any, NamedTuple

import divfree
import divfree.torch
import numpy as np
import torch
from neuralop.models import FNO
from parts.channel_solver import CELLS, LENGTH, SPACING, random_cylinder, random_start, trajectory
from parts.experiment import Run, main
from parts.training import mean_square, minimise
from torch import Tensor

TRAINING_RUNS, TEST_RUNS, FRAMES = 40, 8, 41
UPDATES, BATCH = 2000, 4
NOISE = 0.01  # The noise on the normalised inputs in training.
# The data are means of values on faces, which is what the scheme "box" expects.
GRID: dict[str, Any] = {"bc": "x=periodic,y=noslip", "location": "centres", "scheme": "box"}


class Flows(NamedTuple):
    states: Tensor
    """With the axes (sample, time, (u, v, p), x, y)."""
    solids: Tensor
    """With the axes (sample, 1, x, y)."""


def simulate(random: np.random.Generator, count: int) -> Flows:
    solids = [random_cylinder(random) for _ in range(count)]
    states = [trajectory(solid, random_start(random), FRAMES) for solid in solids]
    return Flows(
        torch.tensor(np.array(states)).float(), torch.tensor(np.array(solids))[:, None] > 0
    )


class Stepper(torch.nn.Module):
    """Advances a normalised state by one frame. With or without the layer, the solid is at rest."""

    def __init__(self, mean: Tensor, deviation: Tensor) -> None:
        super().__init__()
        self.fno = FNO((16, 12), in_channels=4, out_channels=3, hidden_channels=16, n_layers=3)
        self.at_rest = -mean / deviation
        self.project = divfree.torch.Project(
            axes="n,c,x,y", length=LENGTH, channels=(0, 1), scale=deviation, offset=mean, **GRID
        )

    def forward(self, state: Tensor, solid: Tensor, projects: bool) -> Any:
        change = 0.2 * self.fno(torch.cat([state, solid], 1))
        state = torch.where(solid, self.at_rest, state + change)
        return self.project(state, solid=solid) if projects else state


def train(stepper: Stepper, states: Tensor, solids: Tensor, updates: int, projects: bool) -> None:
    def loss(_: int) -> Tensor:
        sample, frame = (torch.randint(count, (BATCH,)) for count in (len(states), FRAMES - 1))
        start = states[sample, frame]
        result = stepper(start + NOISE * torch.randn_like(start), solids[sample], projects)
        return mean_square(result - states[sample, frame + 1])

    minimise(stepper, loss, updates, 1e-2)


@torch.no_grad()
def roll(stepper: Stepper, start: Tensor, solids: Tensor, projects: bool) -> Tensor:
    states = [start]
    for _ in range(FRAMES - 1):
        states.append(stepper(states[-1], solids, projects))
    return torch.stack(states, 1)


def quantities(states: Tensor, solids: Tensor) -> dict[str, Tensor]:
    """What is scored, after the start, and up to constant factors. It is 0 in the solid."""
    fluid = ~solids
    u, v = (fluid * component for component in states[:, 1:, :2].double().unbind(2))
    curl = v.roll(-1, -2) - v.roll(1, -2) - u.roll(-1, -1) + u.roll(1, -1)
    # The shear on a face of a wall is ν times the tangential velocity beside it, over half a step.
    faces = [
        part * solids.roll(step, axis) for part, axis in ((u, -1), (v, -2)) for step in (-1, 1)
    ]
    return {
        "velocity": torch.stack([u, v]),
        "vorticity": (fluid * curl)[..., 1:-1],
        "wall shear": u[..., [0, -1]],
        "cylinder shear": torch.stack(faces),
    }


def record(run: Run, name: str, states: Tensor, truth: Flows) -> None:
    found, wanted = quantities(states, truth.solids), quantities(*truth)
    errors = {key: float((found[key] - true).norm() / true.norm()) for key, true in wanted.items()}
    divergences = [
        divfree.Projector((1, 2, *CELLS), axes="t,c,x,y", spacing=SPACING, solid=solid[0], **GRID)
        .divergence(sample[:, :2])
        .max()
        for sample, solid in zip(states.numpy(), truth.solids.numpy(), strict=True)
    ]
    run.record(name, errors | {"divergence": float(np.max(divergences))})


def example(run: Run) -> None:
    """Compares an FNO's rollouts past new cylinders, raw and through the layer Project."""
    random = np.random.default_rng(run.seed)
    data = simulate(random, run.scaled(TRAINING_RUNS, 2))
    truth = simulate(random, run.scaled(TEST_RUNS, 2))
    deviation, mean = (each[0] for each in torch.std_mean(data.states, (0, 1, 3, 4), keepdim=True))
    states, start = (data.states - mean) / deviation, (truth.states[:, 0] - mean) / deviation
    record(run, "reference", truth.states, truth)
    record(run, "first frame kept", truth.states[:, :1].expand_as(truth.states), truth)

    def trained(projects: bool) -> Stepper:
        run.reseed()
        stepper = Stepper(mean, deviation)
        train(stepper, states, data.solids, run.scaled(UPDATES), projects)
        return stepper

    plain = trained(False)
    variants = {
        "raw": (plain, False),
        "corrected at every step": (plain, True),
        "trained through the layer": (trained(True), True),
    }
    for name, (stepper, projects) in variants.items():
        record(run, name, roll(stepper, start, truth.solids, projects) * deviation + mean, truth)


if __name__ == "__main__":
    main("cylinder", example)
