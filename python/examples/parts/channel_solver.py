"""Reference solutions: Navier-Stokes flow past a cylinder, in a channel that is periodic in x.

A constant force drives the flow, which sticks to the walls and to the cylinder. The grid is
staggered, the cylinder is a staircase of whole cells, and differences are central. Each
Adams-Bashforth step ends in a solve for the pressure. Nothing here uses divfree.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from .experiment import Array

CELLS = NX, NY = 64, 32
LENGTH = 4.0, 2.0
SPACING = LENGTH[0] / NX
VISCOSITY, FORCE = 0.015, 0.15
FRAME_TIME, SUBSTEPS = 0.1, 8
X, Y = np.meshgrid(*((np.arange(n) + 0.5) * SPACING for n in CELLS), indexing="ij")


def shifted(values: Array, x: int = 0, y: int = 0) -> Array:
    """The values of the neighbours that many cells away."""
    return np.roll(values, (-x, -y), (0, 1))


def random_cylinder(random: np.random.Generator) -> Array:
    """Returns 1 in the cells of the cylinder, and 0 in the others."""
    x, y, radius = random.uniform((1, 0.7, 0.2), (3, 1.3, 0.4))
    return np.asarray(np.hypot(X - x, Y - y) < radius, float)


def random_start(random: np.random.Generator) -> Array:
    """A parabolic profile with large eddies, on the low faces of the cells."""
    wavenumbers = np.hypot(*np.ix_(np.fft.fftfreq(NX, SPACING), np.fft.rfftfreq(NY, SPACING)))
    modes = np.fft.rfft2(random.standard_normal(CELLS)) * np.exp(-((wavenumbers / 0.8) ** 2))
    stream = np.fft.irfft2(modes) * np.sin(np.pi * (Y - SPACING / 2) / LENGTH[1]) ** 2
    eddies = np.stack([shifted(stream, y=1) - stream, stream - shifted(stream, x=1)])
    velocity: Array = 0.3 * eddies / eddies.std()
    velocity[0] += Y * (LENGTH[1] - Y)
    return velocity


def acceleration(velocity: Array) -> Array:
    """All but the pressure's part. The row v[:, 0] is 0, and stands for both walls."""
    u, v = velocity
    uu, vv = (u + shifted(u, x=1)) ** 2 / 4, (v + shifted(v, y=1)) ** 2 / 4
    uv = (u + shifted(u, y=-1)) * (v + shifted(v, x=-1)) / 4
    outflow_u = uu - shifted(uu, x=-1) + shifted(uv, y=1) - uv
    outflow_v = vv - shifted(vv, y=-1) + shifted(uv, x=1) - uv
    around = sum(np.roll(velocity, step, axis) for step in (-1, 1) for axis in (1, 2))
    laplacian = around - 4 * velocity
    # Beyond a wall, u is minus its mirror image, and not the value at the other wall.
    laplacian[0][:, [0, -1]] -= u[:, [0]] + u[:, [-1]]
    result: Array = (VISCOSITY * laplacian / SPACING - np.stack([outflow_u, outflow_v])) / SPACING
    result[0] += FORCE
    return result


def trajectory(solid: Array, start: Array, steps: int) -> Array:
    """Returns u, v and p at the cells' centres after each step, with the axes (time, 3, x, y)."""
    fluid = 1 - solid
    is_open = np.stack([fluid * shifted(fluid, x=-1), fluid * shifted(fluid, y=-1)])
    is_open[1, :, 0] = 0
    cells = np.arange(NX * NY).reshape(CELLS)
    identity = sparse.identity(NX * NY, format="csr")
    differences = [identity - identity[np.roll(cells, 1, axis).ravel()] for axis in (0, 1)]
    gradient = sparse.diags(is_open.ravel() / SPACING) @ sparse.vstack(differences)
    transposed = gradient.T.tocsr()
    # The pressure is 0 in the solid, and in the first cell.
    pinned = sparse.diags((solid + (cells == 0)).ravel())
    solve = splu((transposed @ gradient + pinned).tocsc(), permc_spec="MMD_AT_PLUS_A").solve

    def projected(velocity: Array) -> tuple[Array, Array]:
        potential = solve(transposed @ velocity.ravel())
        change = (gradient @ potential).reshape(velocity.shape)
        return is_open * velocity - change, potential.reshape(CELLS)

    dt = FRAME_TIME / SUBSTEPS
    velocity, _ = projected(start)
    earlier, frames = acceleration(velocity), []
    for _ in range(steps):
        for _ in range(SUBSTEPS):
            now = acceleration(velocity)
            velocity, potential = projected(velocity + dt * (1.5 * now - 0.5 * earlier))
            earlier = now
        u, v = velocity
        pressure = fluid * (potential - potential[fluid > 0].mean()) / dt
        frames.append([(u + shifted(u, x=1)) / 2, (v + shifted(v, y=1)) / 2, pressure])
    return np.array(frames)
