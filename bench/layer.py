"""A reused projector on a batch of periodic fields, against the same projection in torch.fft."""

import time
from collections.abc import Callable

import divfree
import numpy as np
import torch
from harness import print_header, print_row

SHAPE = (32, 2, 128, 128)
ROUNDS = 100


def torch_projection(side: int) -> Callable[[torch.Tensor], torch.Tensor]:
    """Returns a projection by real transforms that reuses its wavenumbers and works in place."""
    lines = torch.fft.fftfreq(side, dtype=torch.float64), torch.fft.rfftfreq(side).double()
    for line in lines:
        line[side // 2] = 0  # The Nyquist mode has no derivative.
    k = torch.stack(torch.meshgrid(*lines, indexing="ij"))
    unit = torch.nn.functional.normalize(k, dim=0).to(torch.complex128)

    def project(u: torch.Tensor) -> torch.Tensor:
        modes = torch.fft.rfft2(u)
        along = torch.addcmul(unit[0] * modes[:, 0], unit[1], modes[:, 1])
        modes.addcmul_(unit, along[:, None], value=-1)
        return torch.as_tensor(torch.fft.irfft2(modes, s=(side, side)))

    return project


def main() -> None:
    torch.set_num_threads(1)  # A projector uses one thread too.
    u = np.random.default_rng(0).standard_normal(SHAPE)
    tensor = torch.from_numpy(u)
    layer = divfree.torch.Project(SHAPE, axes="n,c,x,y", spacing=1 / SHAPE[-1], bc="periodic")
    peer = torch_projection(SHAPE[-1])
    difference = np.abs(layer.projector(u) - peer(tensor).numpy()).max()
    if not difference < 1e-12:
        raise RuntimeError(f"the two projections differ by {difference}")
    cases: dict[str, Callable[[], object]] = {
        "torch.fft": lambda: peer(tensor),
        "divfree.Projector": lambda: layer.projector(u),
        "divfree.torch.Project": lambda: layer(tensor),
    }
    # The cases take turns, so that a change in the machine's load affects them all alike.
    seconds: dict[str, list[tuple[float, float]]] = {name: [] for name in cases}
    for _ in range(ROUNDS):
        for name, work in cases.items():
            wall, cpu = time.perf_counter(), time.process_time()
            work()
            seconds[name].append((time.perf_counter() - wall, time.process_time() - cpu))
    print(f"{SHAPE} float64 on one thread; the results differ by {difference:.1e}\n")
    print_header("Case", "Best", "Median", "Median CPU time")
    for name, rows in seconds.items():
        figures = [np.min(rows, axis=0)[0], *np.median(rows, axis=0)]
        print_row(f"`{name}`", *(f"{1000 * figure:.1f} ms" for figure in figures))


if __name__ == "__main__":
    main()
