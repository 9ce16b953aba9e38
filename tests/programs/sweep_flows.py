"""Exact flows for the sweep. Each maps points (N, dimension) to velocities of that shape."""

import numpy as np

ZEROS = {"noslip": 2, "wall": 1}


def curl(potential):
    """The flow of a stream function along the last axis, or in 3-D of (0, 0, ψ) + (χ, 0, 0)."""

    def flow(points):
        def slope(which, axis):
            step = 1e-30j * np.eye(points.shape[1])[axis]
            return potential(points + step)[which].imag / 1e-30

        if points.shape[1] == 2:
            return np.c_[slope(0, 1), -slope(0, 0)]
        return np.c_[slope(0, 1), slope(1, 2) - slope(0, 0), -slope(1, 1)]

    return flow


def profile(s, kinds, phase):
    if kinds[0] == "periodic":
        return np.sin(2 * np.pi * s + phase)
    low, high = (ZEROS.get(kind, 0) for kind in kinds)
    return np.cos(2.5 * s + phase) * (2 * s) ** low * (2 - 2 * s) ** high


def box_flow(lengths, sides):
    """Obeys every kind of side of a box at the origin, and runs through it along x if it can."""

    def potential(points):
        s = (points / lengths).T
        swirls = [
            np.prod([profile(s[a], sides[a], k + 0.7 * a) for a in range(len(s))], axis=0) / 8
            for k in (0.3, 1.9)
        ]
        stream = s[1] ** 2 * (3 - 2 * s[1]) if "noslip" in sides[1] else s[1]
        passes = not ZEROS.keys() & set(sides[0]) and "noslip" not in np.ravel(sides[2:])
        return lengths[1] * (swirls[0] + passes * stream), lengths[1] * swirls[1]

    return curl(potential)


def pipe_flow(lengths, sides):
    """The same round the axis y = 0, out to a radius of 1."""

    def potential(points):
        s, squares = points[:, 0] / lengths[0], points[:, 1] ** 2
        eddy = profile(s, sides[0], 0.3) * np.cos(2.5 * squares + 1) / 8
        stream = 1 - squares / 2 if sides[1][1] == "noslip" else 0.5
        passes = not ZEROS.keys() & set(sides[0])
        return [squares * (eddy * (1 - squares) ** ZEROS.get(sides[1][1], 0) + passes * stream)]

    def flow(points):
        off_axis = np.maximum(points, [-np.inf, 1e-20])
        return curl(potential)(off_axis) / off_axis[:, 1:]

    return flow


def sphere_flow(radius, sticks):
    """The flow past a sphere, in the plane through the axis y = 0."""
    return lambda points: body_flow(radius, sticks)(np.c_[points, 0 * points[:, 0]])[:, :2]


def body_flow(radius, sticks):
    """Potential flow or Stokes flow past a cylinder or a sphere at the origin."""

    def flow(points):
        r = np.maximum(np.linalg.norm(points, axis=1, keepdims=True) / radius, 1e-3)
        if points.shape[1] == 2:
            radial = 2 * np.log(r) - 1 + r**-2 if sticks else 1 - r**-2
            around = 2 * np.log(r) + 1 - r**-2 if sticks else 1 + r**-2
        else:
            radial = 1 - 1.5 / r + 0.5 / r**3 if sticks else 1 - r**-3
            around = 1 - 0.75 / r - 0.25 / r**3 if sticks else 1 + 0.5 / r**3
        outward = points / (r * radius)
        along = outward[:, :1] * outward
        return radial * along + around * (np.eye(points.shape[1])[0] - along)

    return flow


def smooth_error(lengths, is_periodic, seed):
    """A wave or so across the domain in each component, with an amplitude of 1."""
    random = np.random.default_rng(seed)
    waves = random.uniform(2, 7, (len(lengths), len(lengths))) * random.choice(
        [-1, 1], len(lengths)
    )
    waves[np.array(is_periodic)] = 2 * np.pi
    phases = random.uniform(0, 2 * np.pi, len(lengths))
    return lambda points: np.sin(points / lengths @ waves + phases)
