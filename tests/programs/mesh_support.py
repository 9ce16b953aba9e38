"""Linear finite elements on simplices, in NumPy."""

import math

import numpy as np


def square(n, jitter=0.2, seed=0):
    """The points, triangles and quadrilaterals of the unit square."""
    lattice = np.indices((n + 1, n + 1)).reshape(2, -1).T
    shift = np.random.default_rng(seed).uniform(-jitter, jitter, lattice.shape)
    quads = np.flatnonzero((lattice < n).all(axis=1))[:, None] + [0, n + 1, n + 2, 1]
    return (
        (lattice + shift * (lattice % n != 0)) / n,
        np.r_[quads[:, :3], quads[:, [0, 3, 2]]],
        quads,
    )


def geometry(points, cells):
    """Each simplex's volume, and the gradients of its nodes' linear functions."""
    matrices = np.concatenate([np.ones((*cells.shape, 1)), points[cells]], axis=2)
    volumes = np.abs(np.linalg.det(matrices)) / math.factorial(points.shape[1])
    return volumes, np.linalg.inv(matrices)[:, 1:].transpose(0, 2, 1)


def to_nodes(points, cells, per_cell):
    return np.bincount(
        cells.ravel(), np.repeat(per_cell / cells.shape[1], cells.shape[1]), len(points)
    )


def node_weights(points, cells):
    return to_nodes(points, cells, geometry(points, cells)[0])


def node_balance(points, cells, u):
    volumes, gradients = geometry(points, cells)
    return to_nodes(points, cells, volumes * (gradients * u[cells]).sum(axis=(1, 2)))


def cell_balance(points, cells, u):
    volumes, gradients = geometry(points, cells)
    terms = -volumes[:, None] * (gradients * u[:, None]).sum(axis=2)
    return np.bincount(cells.ravel(), terms.ravel(), len(points))


def flux_along(axis, points, faces, u):
    """The flux of u through lines or triangles that are normal to an axis."""
    edges = np.delete(points, axis, 1)[faces[:, 1:]] - np.delete(points, axis, 1)[faces[:, :1]]
    areas = np.abs(np.linalg.det(edges)) / math.factorial(faces.shape[1] - 1)
    return areas @ u[faces, axis].mean(axis=1)


def extruded(points, cells, axis, thickness):
    """One layer of cells along an axis, with shuffled nodes; and the 2-D node of each of those."""
    count = len(points)
    order = np.random.default_rng(0).permutation(2 * count)
    layers = np.concatenate([np.insert(points, axis, level, axis=1) for level in (0, thickness)])
    return layers[order], np.argsort(order)[np.c_[cells, cells + count]], order % count
