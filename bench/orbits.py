"""The accuracy of the nearest orbit where the times hardly resolve the closest approach."""

import divfree
import numpy as np
from harness import print_header, print_row
from numpy.typing import NDArray

# Each case is an eccentricity and a number of steps in a period.
CASES = [(0.3, 8), (0.6, 12), (0.6, 30), (0.6, 100), (0.9, 20), (0.9, 30), (0.9, 100), (0.99, 30)]
NOISES = (1e-4, 1e-3, 1e-2)
ORBITS = 10
PERIODS = 5


def kepler(times: NDArray[np.float64], e: float) -> NDArray[np.float64]:
    """The positions of an orbit whose semi-major axis and G M are 1."""
    anomaly = np.pi * (2 * np.floor(times / (2 * np.pi)) + 1)
    for _ in range(50):
        anomaly -= (anomaly - e * np.sin(anomaly) - times) / (1 - e * np.cos(anomaly))
    return np.stack([np.cos(anomaly) - e, np.sqrt(1 - e**2) * np.sin(anomaly)], -1)


def rms(vectors: NDArray[np.float64]) -> float:
    return float(np.sqrt(np.mean(np.sum(vectors**2, -1))))


def main() -> None:
    random = np.random.default_rng(1)
    noises = [f"Noise of {noise:g}" for noise in NOISES]
    print_header("e", "Steps a period", "`largest_turn`", "An exact orbit moves by, rms", *noises)
    for e, steps in CASES:
        rows = []
        for _ in range(ORBITS):
            # The step does not divide the period, so each approach is sampled in another way.
            step = 1.013 * 2 * np.pi / steps
            times = random.uniform(0, 2 * np.pi) + step * np.arange(PERIODS * steps)
            truth = kepler(times, e)
            exact, report = divfree.reparam_polar(position=truth, time=times, return_report=True)
            row = [float(report.largest_turn), rms(exact.position - truth)]
            for noise in NOISES:
                given = truth + noise * random.standard_normal(truth.shape)
                orbit = divfree.reparam_polar(position=given, time=times)
                row.append(rms(orbit.position - truth) / rms(given - truth))
            rows.append(row)
        turn, moved, *ratios = np.max(rows, 0)
        print_row(e, steps, f"{turn:.1f}", f"{moved:.0e}", *(f"{ratio:.2f}" for ratio in ratios))


if __name__ == "__main__":
    main()
