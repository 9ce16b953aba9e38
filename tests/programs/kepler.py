"""Kepler orbits in closed form, and times at which to sample them."""

import numpy as np
from support import noise

# The rows are the axes of a plane in 3-D.
TILT = np.linalg.qr(noise(3, 3))[0][:2]


def kepler(times, e=0.6):
    """Positions and velocities for a = μ = 1, so that L / m = √(1 − e²)."""
    anomaly = np.pi * (2 * np.floor(times / (2 * np.pi)) + 1)
    for _ in range(50):
        anomaly -= (anomaly - e * np.sin(anomaly) - times) / (1 - e * np.cos(anomaly))
    b, cos, sin = np.sqrt(1 - e**2), np.cos(anomaly), np.sin(anomaly)
    return np.stack([cos - e, b * sin], -1), np.stack([-sin, b * cos], -1) / (1 - e * cos)[:, None]


def evenly(periods, steps):
    return np.linspace(0, 2 * np.pi * periods, periods * steps + 1)


def without(times, *gaps):
    """Each gap is a start and a length, in periods."""
    for start, length in 2 * np.pi * np.array(gaps):
        times = times[(times < start) | (times > start + length)]
    return times
