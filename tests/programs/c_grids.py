"""Flows on staggered grids whose divergence is exactly zero, by their construction as a curl."""

import numpy as np
from support import noise


def stretched_edges(cells, length):
    widths = 1 + 0.6 * np.sin(np.arange(cells) + length)
    return np.r_[0, np.cumsum(widths)] * length / widths.sum()


def centres(edges):
    return (edges[1:] + edges[:-1]) / 2


def channel_flow(edges):
    """(u, v, w) over (x, y, z) on all faces. It is periodic in x and y, with walls along z."""
    cells = [len(line) - 1 for line in edges]
    circulations = []
    for a in range(3):
        along_edges = noise(*(n + (b != a) for b, n in enumerate(cells)), seed=a)
        for b in {0, 1} - {a}:
            np.moveaxis(along_edges, b, 0)[-1] = np.moveaxis(along_edges, b, 0)[0]
        if a != 2:
            along_edges[..., [0, -1]] = 0
        circulations.append(along_edges)
    widths = np.ix_(*map(np.diff, edges))
    return [
        (np.diff(circulations[c], axis=b) - np.diff(circulations[b], axis=c))
        / widths[b]
        / widths[c]
        for b, c in ((1, 2), (2, 0), (0, 1))
    ]
