"""Fields as a network might predict them: nearly solenoidal, on unequal sizes and steps."""

import numpy as np
from support import mesh, noise

STEPS = (0.125, 0.1875, 0.25)


def grid_lines(shape):
    return [start + h * np.arange(n) for start, h, n in zip((-1, 0.5, 2), STEPS, shape)]


def flow(lines, error=0.01, shift=0.0):
    """A flow with axes (t, c, space), each component `shift` steps along its own axis."""
    frames = []
    for time in range(3):
        components = []
        for c in range(len(lines)):
            moved = [x + (a == c) * shift * (x[1] - x[0]) for a, x in enumerate(lines)]
            points = np.array(mesh(*moved))
            value = 0
            for seed in range(6):
                k, amplitude = noise(2, len(lines), seed=seed)
                amplitude -= k * (k @ amplitude) / (k @ k)
                value = value + amplitude[c] * np.sin(np.tensordot(k, points, 1) + seed + time)
            components.append(value)
        frames.append(components)
    return np.array(frames) + error * noise(*np.shape(frames))
