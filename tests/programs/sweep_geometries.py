"""The geometries of the sweep, and what a user would measure on each."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from sweep_flows import body_flow, box_flow, pipe_flow, sphere_flow

LETTERS = "xyz"
ROUND_X = " --geometry axisymmetric --radial y"


@dataclass
class Values:
    """One component's values, as a flat list."""

    points: np.ndarray
    shape: tuple
    edges: np.ndarray  # Pairs of neighbours.
    counts: np.ndarray
    # The first values off a no-slip wall; the wall's own beside them, or -1; and their distances.
    near_wall: np.ndarray
    on_wall: np.ndarray
    depths: np.ndarray


@dataclass
class Geometry:
    components: list
    flow: Callable
    lengths: np.ndarray
    is_periodic: list
    vanishing: Callable  # 1 in the core of the flow, and 0 on no-slip walls.
    bc: str
    options: str
    datasets: dict = field(default_factory=dict)

    def sample(self, function):
        return [
            np.where(values.counts, function(values.points)[:, c], 0)
            for c, values in enumerate(self.components)
        ]

    def measure(self, error):
        """The norms of an error's values, gradients and wall shear, with all points alike."""
        parts = [[], [], []]
        for e, values in zip(error, self.components):
            a, b = values.edges[values.counts[values.edges].all(axis=1)].T
            parts[0].append(e[values.counts])
            parts[1].append(
                (e[a] - e[b]) / np.linalg.norm(values.points[a] - values.points[b], axis=1)
            )
            wall = np.where(values.on_wall >= 0, e[values.on_wall], 0)
            parts[2].append((e[values.near_wall] - wall) / values.depths)
        flat = [np.concatenate(part) for part in parts]
        return np.array([np.sqrt(np.mean(part**2)) if part.size else 0 for part in flat])


def lattice_edges(index):
    pairs = [
        np.c_[np.delete(index, -1, a).ravel(), np.delete(index, 0, a).ravel()]
        for a in range(index.ndim)
    ]
    return np.concatenate(pairs)


def middles(line):
    return (line[1:] + line[:-1]) / 2


def lattice_values(points, counts=True, walls=()):
    """The last axis of `points` is the coordinate. A wall is an axis, an end, and its places."""
    index = np.arange(points[..., 0].size).reshape(points.shape[:-1])
    flat = points.reshape(index.size, -1)
    near, on, depths = [np.zeros(0, int)], [np.zeros(0, int)], [np.zeros(0)]
    for axis, end, places in walls:
        first, second = (np.take(index, -1 - k if end else k, axis).ravel() for k in (0, 1))
        places = places.reshape(len(first), -1)
        is_on_wall = np.allclose(flat[first], places, rtol=0, atol=1e-13)
        near.append(second if is_on_wall else first)
        on.append(first if is_on_wall else np.full(len(first), -1))
        depths.append(np.linalg.norm(flat[near[-1]] - places, axis=1))
    counts = np.broadcast_to(counts, index.shape).ravel()
    return Values(
        flat, index.shape, lattice_edges(index), counts, *map(np.concatenate, (near, on, depths))
    )


def box_walls(points, lengths, sides):
    walls = []
    for axis, end in itertools.product(range(len(lengths)), (0, 1)):
        if sides[axis][end] == "noslip":
            places = np.take(points, -end, axis).copy()
            places[..., axis] = end * lengths[axis]
            walls.append((axis, end, places))
    return walls


def box_vanishing(lengths, sides):
    def vanishing(points):
        factors = [
            np.sin(np.pi / 2 * np.abs(end - points[:, a] / lengths[a]))
            for a, end in itertools.product(range(len(lengths)), (0, 1))
            if sides[a][end] == "noslip"
        ]
        return np.prod([np.ones(len(points)), *(1.4 * factor for factor in factors)], axis=0)

    return vanishing


def box_bc(sides):
    return ",".join(
        f"{letter}{end}={kind}"
        for letter, kinds in zip(LETTERS, sides)
        for end, kind in zip("-+", kinds)
    )


def box_lines(spacing, n, sides):
    """The nodes along each axis, and the box's lengths. Only y is stretched, and only x is long."""
    lengths = np.array([200 if spacing == "long" else 2, 1, 1.5][: len(sides)], float)
    lines = [np.linspace(0, length, n + 1 + 2 * a) for a, length in enumerate(lengths)]
    if spacing in ("tanh", "long"):
        lines[1] = 0.5 + 0.5 * np.tanh(2.5 * (2 * lines[1] - 1)) / np.tanh(2.5)
    return lines, lengths


def stacked(lines):
    return np.stack(np.meshgrid(*lines, indexing="ij"), -1)


def component_lines(lines, location, c):
    on_nodes = [location == "nodes" or (location == "faces" and a == c) for a in range(len(lines))]
    return [line if is_node else middles(line) for line, is_node in zip(lines, on_nodes)]


def grid_options(lines, location, scheme):
    letters = ",".join(LETTERS[: len(lines)])
    options = f"--axes {letters} --coords {letters} --location {location}"
    return options + f" --scheme {scheme}" * bool(scheme), dict(zip(LETTERS, lines))


def box_grid(n, spacing, location, scheme, sides):
    lines, lengths = box_lines(spacing, n, sides)
    components = []
    for c in range(len(lines)):
        points = stacked(component_lines(lines, location, c))
        components.append(lattice_values(points, walls=box_walls(points, lengths, sides)))
    options, datasets = grid_options(lines, location, scheme)
    is_periodic = [kinds[0] == "periodic" for kinds in sides]
    if any(is_periodic) and location != "faces":
        options += f" --endpoint {'repeated' if location == 'nodes' else 'distinct'}"
    flow, vanishing = box_flow(lengths, sides), box_vanishing(lengths, sides)
    return Geometry(
        components, flow, lengths, is_periodic, vanishing, box_bc(sides), options, datasets
    )


def body_vanishing(sticks):
    return lambda points: np.tanh(2 * np.linalg.norm(points, axis=1) - 1) ** sticks


def solid_grid(n, dimension, location, scheme, solid, sticks, bc, is_round=False):
    """A body of radius 0.5, off the middle of a box. `solid` is "distance" or "indicator"."""
    lines = [np.linspace(-1.9 - 0.07 * a, 2.1 - 0.07 * a, n + 1) for a in range(dimension)]
    if is_round:
        lines[1] = np.linspace(0, 2, n // 2 + 1)
    components = []
    for c in range(dimension):
        points = stacked(component_lines(lines, location, c))
        distance = np.linalg.norm(points, axis=-1) - 0.5
        counts = distance > 0
        if location == "faces" and solid == "indicator":
            for shift in (-2 / n, 2 / n):
                counts &= np.linalg.norm(points + shift * np.eye(dimension)[c], axis=-1) > 0.5
        values = lattice_values(points, counts)
        # The shear is read between a half and one and a half steps from the wall.
        values.near_wall = np.flatnonzero(sticks & counts & (np.abs(distance - 4 / n) < 2 / n))
        values.on_wall = np.full(len(values.near_wall), -1)
        values.depths = distance.ravel()[values.near_wall]
        components.append(values)
    options, datasets = grid_options(lines, location, scheme)
    distance = np.linalg.norm(stacked(component_lines(lines, location, -1)), axis=-1) - 0.5
    datasets["solid"] = distance if solid == "distance" else 1.0 * (distance < 0)
    options += " --solid solid" + "<0" * (solid == "distance") + ROUND_X * is_round
    lengths, flow = np.full(dimension, 4.0), (sphere_flow if is_round else body_flow)(0.5, sticks)
    return Geometry(
        components,
        flow,
        lengths,
        [False] * dimension,
        body_vanishing(sticks),
        bc,
        options,
        datasets,
    )


def lattice_cells(index):
    """Quadrilaterals or hexahedra in VTK's order, with the lattice's own shape."""
    square = [(0, 0), (1, 0), (1, 1), (0, 1)]
    corners = square if index.ndim == 2 else [(*corner, k) for k in (0, 1) for corner in square]
    shifted = [index[tuple(slice(k, k - 1 or None) for k in corner)] for corner in corners]
    return np.stack(shifted, -1)


def lattice_mesh(points, index, location, simplices, walls):
    """`walls` gives those of an array of points."""
    cells = lattice_cells(index)
    nodes = points.reshape(-1, points.shape[-1])
    if location == "nodes":
        values = lattice_values(points, walls=walls(points))
    else:
        centres = nodes[cells].mean(axis=-2)
        values = lattice_values(centres, walls=walls(centres))
    values.shape = (len(values.points),)
    cells = cells.reshape(-1, cells.shape[-1])
    if simplices:
        paths = [(1, 2), (2, 3), (3, 7), (7, 4), (4, 5), (5, 1)]
        parts = [(0, 1, 2), (0, 2, 3)] if index.ndim == 2 else [(0, a, b, 6) for a, b in paths]
        cells = cells[:, parts].reshape(-1, index.ndim + 1)
    options = f"--axes p --points points --cells cells --location {location}"
    return [values] * index.ndim, options, {"points": nodes, "cells": cells}


def box_mesh(n, spacing, location, simplices, sides):
    lines, lengths = box_lines(spacing, n, sides)
    points = stacked(lines)
    if spacing == "jittered":
        inner = (slice(1, -1),) * len(lines)
        steps = [line[1] for line in lines]
        points[inner] += np.random.default_rng(n).uniform(-0.2, 0.2, points[inner].shape) * steps
    index = np.arange(points[..., 0].size).reshape(points.shape[:-1])
    components, options, datasets = lattice_mesh(
        points, index, location, simplices, lambda at: box_walls(at, lengths, sides)
    )
    flow, vanishing = box_flow(lengths, sides), box_vanishing(lengths, sides)
    return Geometry(
        components, flow, lengths, [False] * len(lines), vanishing, box_bc(sides), options, datasets
    )


def pipe(n, make, sides, **settings):
    """A grid or a mesh of a box, turned round its side y = 0."""
    geometry = make(n, sides=sides, **settings)
    flow = pipe_flow(geometry.lengths, sides)
    return replace(geometry, flow=flow, options=geometry.options + ROUND_X)


def ring_mesh(n, reach, location, simplices, wall, far, is_round=False):
    """Round a cylinder of radius 0.5, with a boundary layer whose first cell is near 0.03 / n.

    If it `is_round`, half of the ring stands for the space round a sphere.
    """
    growth = np.log(reach / 0.004)
    radii = 0.5 + (reach - 0.5) * np.expm1(growth * np.linspace(0, 1, n + 1)) / np.expm1(growth)
    r, angle = np.meshgrid(
        radii, np.arange(n + 1 if is_round else 2 * n) * np.pi / n, indexing="ij"
    )
    points = np.stack([r * np.cos(angle), r * np.sin(angle)], -1)
    index = np.arange(r.size).reshape(r.shape)

    def walls(at):
        places = at[0] / np.linalg.norm(at[0], axis=1, keepdims=True) / 2
        return [(0, 0, places * (1 if location == "nodes" else np.cos(np.pi / n / 2)))] * sticks

    sticks = wall == "noslip"
    components, options, datasets = lattice_mesh(
        points, index if is_round else np.c_[index, index[:, :1]], location, simplices, walls
    )
    # A cell's value is that at its middle on the true circles, and not on their chords.
    radius = 0.5 if location == "nodes" else 0.5 * np.cos(np.pi / n / 2)
    flow = (sphere_flow if is_round else body_flow)(radius, sticks)
    bc = f"{far},holes={wall}"
    if is_round:
        datasets["tags"] = 1 * (r == 0.5).ravel() + 2 * (r == r.max()).ravel()
        bc, options = f"1={wall},2={far}", options + " --tags tags" + ROUND_X
    return Geometry(
        components,
        flow,
        np.full(2, 4.0),
        [False] * 2,
        body_vanishing(sticks),
        bc,
        options,
        datasets,
    )
