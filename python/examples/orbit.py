"""Example 2, continued: networks that predict an orbit, and its angular momentum."""

from typing import Any

import divfree
import numpy as np
import torch
from parts.experiment import Array, Figures, Run, main, write_datasets
from parts.orbit_networks import (
    HIGHEST,
    LOWEST,
    STEP,
    TIMES,
    EnergyNetwork,
    ForceNetwork,
    PathNetwork,
    kepler,
)
from parts.training import minimise
from torch import Tensor

STEPS = 4000
TRAINING = torch.linspace(LOWEST, HIGHEST, 17)  # The orbits' angular momenta.
TEST = (TRAINING[1::2] + TRAINING[2::2]) / 2
CORRECTIONS: dict[str, dict[str, Any]] = {
    "nearest orbit": {"keep": "nearest"},
    "keeping the radius": {"keep": "radius"},
    "keeping the radius, true first angle": {"keep": "radius", "phi0": 0.0},
    "keeping the path": {"keep": "path"},
}


def fit(run: Run, kind: type[PathNetwork | ForceNetwork]) -> PathNetwork | ForceNetwork:
    """Trains a network. Every kind sees the same positions, and no velocities."""
    run.reseed()
    network, positions = kind(), kepler(TRAINING).float()

    def loss(_: int) -> Tensor:
        orbit, frame = torch.randint(len(TRAINING), (128,)), torch.randint(len(TIMES) - 2, (128,))
        triples = positions[orbit[:, None], frame[:, None] + torch.arange(3)]
        return network.loss(TRAINING[orbit], TIMES[frame + 1].float(), triples)

    minimise(network, loss, run.scaled(STEPS), 5e-3)
    return network


def momentum_drift(position: Array, velocity: Array) -> Array:
    momentum = position[..., 0] * velocity[..., 1] - position[..., 1] * velocity[..., 0]
    return np.asarray(np.abs(momentum / TEST.double().numpy()[:, None] - 1))


def measure(position: Array, velocity: Array) -> Figures:
    """Returns the figures of orbits. Each drift is the largest, relative to the true value."""
    energy = (velocity**2).sum(-1) / 2 - 1 / np.linalg.norm(position, axis=-1)
    true_energy = TEST.double().numpy()[:, None] ** 2 / 2 - 1
    return {
        "error": float(np.sqrt(((position - kepler(TEST).numpy()) ** 2).sum(-1).mean())),
        "drift": float(momentum_drift(position, velocity).max()),
        "energy drift": float(np.abs(energy / true_energy - 1).max()),
    }


def record(run: Run, name: str, position: Array, velocity: Array) -> None:
    run.record(name, measure(position, velocity))
    run.arrays[f"{name}: error"] = np.linalg.norm(position - kepler(TEST).numpy(), axis=-1).max(0)
    run.arrays[f"{name}: drift"] = momentum_drift(position, velocity).max(0)
    run.arrays[name] = position


def example(run: Run) -> None:
    """Compares orbits before and after reparam_polar with those of a central force."""
    kinds: dict[str, type[PathNetwork | ForceNetwork]] = {
        "path": PathNetwork,
        "free force": ForceNetwork,
        "central energy": EnergyNetwork,
    }
    for name, kind in kinds.items():
        position, velocity = (part.double().numpy() for part in fit(run, kind).orbits(TEST))
        record(run, name, position, velocity)
        for correction, options in CORRECTIONS.items():
            variant = f"{name}, {correction}"
            try:
                fixed = divfree.reparam_polar(
                    position=position, dt=STEP, angular_momentum=TEST.double().numpy(), **options
                )
            except divfree.InputError as refusal:  # A poor path may turn back, or end too soon.
                run.record(variant, {"refused": str(refusal)})
            else:
                record(run, variant, fixed.position, fixed.velocity)

    write_datasets(
        run.folder / "orbit.h5",
        prediction=run.arrays["path"].astype(np.float32),
        reference=kepler(TEST).float(),
        angular_momentum=TEST.double(),
        t=TIMES,
    )


if __name__ == "__main__":
    main("orbit", example)
