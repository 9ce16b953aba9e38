"""The direct solver on two ranks against the same projection in scipy.fft with two workers."""

import argparse
import tempfile
from pathlib import Path

import h5py
import numpy as np
import scipy.fft
from harness import best_of, run
from numpy.typing import NDArray

CORES = 2
CASES = {
    "periodic, spectral": "--bc periodic --scheme spectral",
    "walls, central2": "--bc wall --scheme central2 --location nodes",
}


def scipy_projection(field: NDArray[np.float64]) -> list[NDArray[np.float64]]:
    """Real transforms and updates in place, which is the fastest form we found."""
    n = field.shape[1]
    line = np.where(2 * np.arange(n) == n, 0, scipy.fft.fftfreq(n))
    k = [line[:, None, None], line[None, :, None], line[None, None, : n // 2 + 1]]
    squared = k[0] ** 2 + k[1] ** 2 + k[2] ** 2
    squared[squared == 0] = 1
    modes = [scipy.fft.rfftn(component, workers=CORES) for component in field]
    potential = k[0] * modes[0]
    scratch = np.empty_like(potential)
    for a in (1, 2):
        potential += np.multiply(k[a], modes[a], out=scratch)
    potential /= squared
    for a in range(3):
        modes[a] -= np.multiply(k[a], potential, out=scratch)
    return [scipy.fft.irfftn(m, (n, n, n), workers=CORES, overwrite_x=True) for m in modes]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=256)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    n = arguments.size
    field = np.random.default_rng(0).standard_normal((3, n, n, n))
    peer_seconds, expected = best_of(arguments.repeats, lambda: scipy_projection(field))
    print(f"{n}^3, float64, best of {arguments.repeats}; scipy.fft takes {peer_seconds:.2f} s\n")
    print("| Case | Solve | SciPy / divfree | Set-up | Check | Peak memory | Of the allowance |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source, result = folder / "in.h5", folder / "out.h5"
        with h5py.File(source, "w") as file:
            file["u"] = field
        for case, options in CASES.items():
            words = f"--field u --axes c,x,y,z --spacing 1 --overwrite {options}".split()
            runs = [
                run("project_divfree", [source, "-o", result, *words], CORES, folder)
                for _ in range(arguments.repeats)
            ]
            if "spectral" in case:
                with h5py.File(result) as file:
                    np.testing.assert_allclose(file["u"], expected, rtol=0, atol=1e-10)
            seconds = min((one.report["seconds"] for one in runs), key=lambda s: s["solve"])
            peak = max(one.peak_bytes for one in runs)
            print(
                f"| {case} | {seconds['solve']:.2f} s | {peer_seconds / seconds['solve']:.2f} "
                f"| {seconds['setup']:.2f} s | {seconds['check']:.2f} s | {peak / 1e6:.0f} MB "
                f"| {peak / (100 * n**3 + 150e6 * CORES):.0%} |"
            )
    print("\nThe allowance is 100 bytes a cell plus 150 MB a rank.")


if __name__ == "__main__":
    main()
