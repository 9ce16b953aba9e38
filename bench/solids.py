"""One layer that is given a solid for each sample, against a loop over a layer for each."""

import time
from collections.abc import Callable
from typing import Any

import divfree
import numpy as np
import torch
from harness import print_header, print_row

SHAPE = (8, 2, 64, 32)
GRID: dict[str, Any] = {
    "axes": "n,c,x,y",
    "spacing": 1 / 16,
    "location": "centres",
    "bc": "x-=fixed,y=noslip",
}
ROUNDS = 60


def cylinders(random: np.random.Generator) -> torch.Tensor:
    x, y = np.ogrid[: SHAPE[2], : SHAPE[3]]
    places = random.uniform((12, 12, 3), (40, 20, 6), (SHAPE[0], 3))
    return torch.tensor(np.array([np.hypot(x - a, y - b) < radius for a, b, radius in places]))


def main() -> None:
    torch.set_num_threads(1)
    random = np.random.default_rng(0)
    u, solids = torch.randn(SHAPE, requires_grad=True), cylinders(random)
    layer = divfree.torch.Project(SHAPE, **GRID)
    kept = [divfree.torch.Project(SHAPE, solid=solid, **GRID) for solid in solids]

    def loop() -> torch.Tensor:
        return torch.cat(
            [own(sample) for own, sample in zip(kept, u.chunk(len(kept)), strict=True)]
        )

    if not torch.equal(layer(u, solid=solids), loop()):
        raise RuntimeError("the two results differ")
    cases: dict[str, Callable[[], torch.Tensor]] = {
        "A loop over eight kept layers": loop,
        "One layer, with solids that it has seen": lambda: layer(u, solid=solids),
        "One layer, with new solids": lambda: layer(u, solid=cylinders(random)),
    }
    # The cases take turns, so that a change in the machine's load affects them all alike.
    seconds: dict[str, list[float]] = {name: [] for name in cases}
    for _ in range(ROUNDS):
        for name, work in cases.items():
            start = time.process_time()
            torch.autograd.grad(work().square().sum(), u)
            seconds[name].append(time.process_time() - start)
    print(f"Forward and backward on {SHAPE} in float32, on one thread\n")
    print_header("Case", "Median CPU time")
    for name, times in seconds.items():
        print_row(name, f"{1000 * np.median(times):.1f} ms")


if __name__ == "__main__":
    main()
