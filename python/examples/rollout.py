"""Example 2: a neural operator that steps a periodic flow and the density that it carries."""

from copy import deepcopy
from typing import Any

import divfree
import divfree.torch
import numpy as np
import torch
from parts.comparison import compare_rollouts
from parts.experiment import Array, Run, main, write_datasets
from parts.flow_solver import FRAME_TIME, SIZE, SPACING, random_start, trajectories
from parts.neural_operator import NeuralOperator
from parts.training import mean_square, minimise
from torch import Tensor

TRAINING_RUNS, TRAINING_FRAMES = 48, 60
TEST_RUNS, TEST_FRAMES = 8, 200
EARLY_FRAME = 10
FIRST_STEPS, FURTHER_STEPS = 3000, 500
WINDOW = 4  # The number of frames that a loss over a rollout covers.
NOISE = 0.005  # The noise on the inputs in training, relative to their standard deviation.
PENALTIES = (10, 100)
GRID: dict[str, Any] = {"spacing": SPACING, "bc": "periodic", "endpoint": "distinct"}


class Correction:
    """Makes the velocity divergence-free, and gives the density the mass of the start."""

    def __init__(self) -> None:
        self.project = divfree.torch.Project((1, 2, SIZE, SIZE), axes="n,c,x,y", **GRID)
        self.fix_mass = divfree.torch.EnforceMass((1, SIZE, SIZE), axes="n,x,y", **GRID)

    def __call__(self, state: Tensor, start: Tensor) -> Tensor:
        density = self.fix_mass(state[:, 2], self.fix_mass.total(start[:, 2]))
        return torch.cat([self.project(state[:, :2]), density[:, None]], 1)


def roll(network: NeuralOperator, start: Tensor, steps: int, correct: Correction | None) -> Tensor:
    """Returns a rollout, start included, with the axes (sample, time, (u, v, ρ), x, y)."""
    states = [start]
    for _ in range(steps):
        state = network(states[-1])
        states.append(correct(state, start) if correct else state)
    return torch.stack(states, 1)


def train(
    network: NeuralOperator,
    data: Tensor,
    steps: int,
    rate: float,
    *,
    window: int,
    batch: int,
    penalty: float = 0.0,
    correct: Correction | None = None,
) -> None:
    """The network is fed its own output for `window` frames, and the loss covers them all."""

    def loss(_: int) -> Tensor:
        sample = torch.randint(len(data), (batch, 1))
        first = torch.randint(data.shape[1] - window, (batch, 1))
        truth = data[sample, first + torch.arange(window + 1)]
        start = truth[:, 0] + NOISE * network.deviation * torch.randn_like(truth[:, 0])
        states = roll(network, start, window, correct) / network.deviation
        error = (states - truth / network.deviation)[:, 1:]
        mass = states[:, :, 2].mean((-2, -1))
        return mean_square(error) + penalty * mean_square(mass[:, 1:] - mass[:, :1])

    minimise(network, loss, steps, rate)


def relative_error(field: Array, truth: Array) -> Array:
    """Returns the error of all samples at each time, relative to the truth's variation about its
    mean."""
    variation = truth - truth.mean((-2, -1), keepdims=True)
    error, size = (np.square(f).sum((0, 2, 3, 4)) for f in (field - truth, variation))
    return np.asarray(np.sqrt(error / size))


def record(run: Run, name: str, rollout: Tensor, reference: Tensor) -> None:
    states, truth = rollout.double().numpy(), reference.double().numpy()
    velocity, density = states[:, :, :2], states[:, :, 2]
    projector = divfree.Projector(velocity.shape, axes="n,t,c,x,y", **GRID)
    curves = {
        "velocity error": relative_error(velocity, truth[:, :, :2]),
        "density error": relative_error(states[:, :, 2:], truth[:, :, 2:]),
        "divergence": np.max(projector.divergence(velocity), axis=0),
        "drift": np.abs(divfree.check_mass(density, axes="n,t,x,y", **GRID).drift).max(0),
    }
    run.arrays |= {f"{name}: {key}": curve for key, curve in curves.items()}
    run.arrays[name] = rollout[0, -1].numpy()
    early = {"early error": float(curves["velocity error"][EARLY_FRAME])}
    last = {key: float(curves[key][-1]) for key in ("velocity error", "density error")}
    worst = {key: float(curves[key].max()) for key in ("divergence", "drift")}
    run.record(name, early | last | worst)


def example(run: Run) -> None:
    """Compares long rollouts of a neural operator: raw, penalised and corrected."""
    data = trajectories(random_start(run.scaled(TRAINING_RUNS, 2)), TRAINING_FRAMES)
    frames = run.scaled(TEST_FRAMES, EARLY_FRAME)
    truth = trajectories(random_start(run.scaled(TEST_RUNS, 2)), frames)
    start, correct = truth[:, 0], Correction()
    record(run, "reference", truth, truth)

    common = NeuralOperator(SIZE)
    train(common, data, run.scaled(FIRST_STEPS), 1.5e-2, window=1, batch=2)

    def refined(window: int, **options: Any) -> NeuralOperator:
        """Trains further. Whatever its window, every variant predicts equally many frames."""
        run.reseed()
        network, batch = deepcopy(common), 2 * WINDOW // window
        train(network, data, run.scaled(FURTHER_STEPS), 2e-3, window=window, batch=batch, **options)
        return network.requires_grad_(False)

    for training, window in {"one-step": 1, "rolling": WINDOW}.items():
        plain = refined(window)
        raw = roll(plain, start, frames, None)
        rollouts = {
            "raw": raw,
            **{
                f"mass penalty {weight}": roll(refined(window, penalty=weight), start, frames, None)
                for weight in PENALTIES
            },
            "corrected afterwards": torch.stack([correct(s, start) for s in raw.unbind(1)], 1),
            "corrected at every step": roll(plain, start, frames, correct),
            "trained through the layers": roll(
                refined(window, correct=correct), start, frames, correct
            ),
        }
        for name, rollout in rollouts.items():
            record(run, f"{training}, {name}", rollout, truth)

    compared = {
        "Raw": raw,
        "Penalised": rollouts[f"mass penalty {PENALTIES[0]}"],
        "Corrected": rollouts["corrected at every step"],
    }
    compare_rollouts(run.folder, compared, truth)

    kept = slice(0, None, 40)
    write_datasets(
        run.folder / "rollout.h5",
        velocity=raw[0, kept, :2],
        density=raw[0, kept, 2],
        reference_velocity=truth[0, kept, :2],
        reference_density=truth[0, kept, 2],
        x=SPACING * np.arange(SIZE),
        y=SPACING * np.arange(SIZE),
        t=FRAME_TIME * np.arange(frames + 1)[kept],
    )


if __name__ == "__main__":
    main("rollout", example)
