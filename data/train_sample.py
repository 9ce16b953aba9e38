"""Trains the network behind data/kovasznay.h5 and writes that file.

A small MLP learns Kovasznay flow for a range of Reynolds numbers from scattered, noisy velocity
samples. Nothing tells it that the flow is incompressible. It is then evaluated on a grid at
Reynolds numbers of its own, beside the exact solution.
"""

import argparse
from itertools import pairwise
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Layers = list[tuple[Array, Array]]

LOW = np.array([-0.5, -0.5, 15.0])  # x, y, Reynolds number
HIGH = np.array([1.0, 1.5, 65.0])


def kovasznay(points: Array) -> Array:
    """The exact velocity at rows of (x, y, Reynolds number)."""
    x, y, reynolds = points.T
    decay = reynolds / 2 - np.sqrt(reynolds**2 / 4 + 4 * np.pi**2)
    wake = np.exp(decay * x)
    u = 1 - wake * np.cos(2 * np.pi * y)
    v = decay / (2 * np.pi) * wake * np.sin(2 * np.pi * y)
    return np.stack([u, v], axis=1)


def activations(layers: Layers, points: Array) -> list[Array]:
    """The input of each layer, and last the prediction."""
    values = [(2 * (points - LOW) / (HIGH - LOW) - 1) * np.array([2.0, 4.0, 1.0])]
    for depth, (weights, bias) in enumerate(layers, start=1):
        linear = values[-1] @ weights + bias
        values.append(linear if depth == len(layers) else np.tanh(linear))
    return values


def gradients(layers: Layers, points: Array, targets: Array) -> list[Array]:
    """Of the mean squared error, for each weight matrix and bias in turn."""
    values = activations(layers, points)
    signal = 2 * (values[-1] - targets) / len(points)
    result: list[Array] = []
    for (weights, _), value in zip(layers[::-1], values[-2::-1], strict=True):
        result = [value.T @ signal, signal.sum(axis=0), *result]
        signal = signal @ weights.T * (1 - value**2)
    return result


def train(seed: int, steps: int) -> Layers:
    """Full-batch Adam on 600 samples with noise of 5% of the inflow speed."""
    random = np.random.default_rng(seed)
    points = random.uniform(LOW, HIGH, size=(600, 3))
    targets = kovasznay(points) + 0.05 * random.standard_normal((len(points), 2))
    layers = [
        (random.standard_normal((n_in, n_out)) / np.sqrt(n_in), np.zeros(n_out))
        for n_in, n_out in pairwise([3, 48, 48, 48, 2])
    ]
    parameters = [array for layer in layers for array in layer]
    means = [np.zeros_like(array) for array in parameters]
    squares = [np.zeros_like(array) for array in parameters]
    for step in range(1, steps + 1):
        rate = 5e-3 * 0.02 ** (step / steps)
        slopes = gradients(layers, points, targets)
        for array, slope, mean, square in zip(parameters, slopes, means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.001 * (slope**2 - square)
            array -= rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
    return layers


def write(path: Path, layers: Layers, seed: int) -> None:
    """Stores prediction and truth as (sample, component, x, y)."""
    x = np.linspace(LOW[0], HIGH[0], 73)
    y = np.linspace(LOW[1], HIGH[1], 97)
    reynolds = np.array([20.0, 40.0, 60.0])
    points = np.stack(np.meshgrid(x, y, reynolds, indexing="ij"), axis=-1).reshape(-1, 3)
    fields = {"prediction": activations(layers, points)[-1], "reference": kovasznay(points)}
    with h5py.File(path, "w") as file:
        file.attrs["description"] = "An MLP's prediction of Kovasznay flow; see train_sample.py"
        file.attrs["seed"] = seed
        file["x"], file["y"], file["reynolds"] = x, y, reynolds
        for name, values in fields.items():
            on_grid = values.reshape(len(x), len(y), len(reynolds), 2)
            file[name] = on_grid.transpose(2, 3, 0, 1).astype(np.float32)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=Path(__file__).with_name("kovasznay.h5"))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=10_000)
    arguments = parser.parse_args()
    write(arguments.output, train(arguments.seed, arguments.steps), arguments.seed)


if __name__ == "__main__":
    main()
