"""The layers' forward and backward pass on a box, against a periodic projection written by hand."""

import os
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import divfree
import jax
import jax.numpy as jnp
import numpy as np
import torch
from harness import print_header, print_row

SIDE = 128
SHAPE = (32, 2, SIDE, SIDE)
ROUNDS = 40
BY_HAND = "By hand with the FFT, periodic"
PERIODIC = "Periodic"
BOXES: dict[str, dict[str, Any]] = {
    PERIODIC: {"bc": "periodic"},
    "Walls, on centres": {"bc": "wall", "location": "centres"},
    "Walls, on faces": {"bc": "wall", "location": "faces"},
    "No-slip walls, on nodes": {"bc": "noslip", "location": "nodes"},
    "A periodic channel with no-slip walls": {"bc": "x=periodic,y=noslip", "location": "nodes"},
    "The same, stretched": {
        "bc": "x=periodic,y=noslip",
        "location": "nodes",
        "spacing": None,
        "coords": (np.arange(SIDE) / SIDE, np.tanh(np.linspace(-2, 2, SIDE))),
    },
}


def unit_wavevectors() -> Any:
    lines = np.fft.fftfreq(SIDE), np.fft.rfftfreq(SIDE)
    for line in lines:
        line[SIDE // 2] = 0  # The Nyquist mode has no derivative.
    k = np.stack(np.meshgrid(*lines, indexing="ij"))
    return (k / np.maximum(np.hypot(*k), 1e-30)).astype(np.float32)


def by_hand(fft: Any, unit: Any, u: Any) -> Any:
    modes = fft.rfft2(u)
    return fft.irfft2(modes - unit * (unit * modes).sum(1)[:, None], s=(SIDE, SIDE))


def torch_passes(layer: Any, values: Any) -> Callable[[], Any]:
    u, gradient = torch.tensor(values, requires_grad=True), torch.tensor(values)
    return lambda: torch.autograd.grad(layer(u), u, gradient)


def jax_passes(layer: Any, values: Any) -> Callable[[], Any]:
    @jax.jit
    def both(u: jax.Array, gradient: jax.Array) -> Any:
        v, backward = jax.vjp(layer, u)
        return v, backward(gradient)

    array = jnp.asarray(values)
    return lambda: jax.block_until_ready(both(array, array))


def median_seconds(module: Any, peer: Any, passes: Any, array: Any) -> dict[str, float]:
    """The CPU time of each case in one framework, whose layers are in `module`."""
    values = np.random.default_rng(0).standard_normal(SHAPE, np.float32)
    layers = {BY_HAND: peer}
    for name, keywords in BOXES.items():
        layers[name] = module.Project(SHAPE, axes="n,c,x,y", **{"spacing": 1 / SIDE, **keywords})
    difference = float(abs(layers[PERIODIC](array(values)) - peer(array(values))).max())
    if not difference < 1e-5:
        raise RuntimeError(f"the two periodic projections differ by {difference}")

    cases = {name: passes(layer, values) for name, layer in layers.items()}
    # The cases take turns, so that a change in the machine's load affects them all alike.
    seconds: dict[str, list[float]] = {name: [] for name in cases}
    for _ in range(ROUNDS):
        for name, work in cases.items():
            start = time.process_time()
            work()
            seconds[name].append(time.process_time() - start)
    return {name: float(np.median(times)) for name, times in seconds.items()}


def main() -> None:
    # JAX takes a thread for each core that the process may use.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    torch.set_num_threads(1)
    unit = unit_wavevectors()
    by_torch = partial(by_hand, torch.fft, torch.tensor(unit))
    columns = [
        median_seconds(divfree.torch, by_torch, torch_passes, torch.tensor),
        median_seconds(divfree.jax, partial(by_hand, jnp.fft, unit), jax_passes, jnp.asarray),
    ]
    print(f"Forward and backward on {SHAPE} in float32, on one thread\n")
    print_header("Case", "PyTorch, eager", "Ratio", "JAX, under `jit`", "Ratio")
    for name in columns[0]:
        pairs = [(f"{1000 * c[name]:.1f} ms", f"{c[name] / c[BY_HAND]:.2f}") for c in columns]
        print_row(name, *pairs[0], *pairs[1])


if __name__ == "__main__":
    main()
