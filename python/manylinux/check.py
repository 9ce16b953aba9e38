"""Uses an installed wheel, and judges its results by NumPy alone. check.sh runs this."""

import warnings
from importlib.metadata import files
from typing import Any

import divfree
import numpy as np
import xarray as xr
from numpy.typing import NDArray
from scipy.spatial import Delaunay

generator = np.random.default_rng(0)


def require_small(name: str, error: NDArray[Any]) -> None:
    largest = np.abs(error).max()
    print(f"{name}: {largest:.1e}")
    assert largest < 1e-8


def check_box() -> None:
    x, y = np.arange(40) ** 1.2, np.arange(30) ** 1.1
    u = generator.standard_normal((40, 29)), generator.standard_normal((39, 30))
    centres = (x[1:] + x[:-1]) / 2, (y[1:] + y[:-1]) / 2
    a, b = divfree.project(u, axes="x,y", coords=centres, face_coords=(x, y), bc="wall")
    require_small("box", np.diff(a, axis=0) / np.diff(x)[:, None] + np.diff(b) / np.diff(y))


def check_obstacle(name: str, solid: NDArray[np.bool_], **medium: Any) -> None:
    faces = [np.add(solid.shape, step) for step in np.eye(solid.ndim, dtype=int)]
    u = tuple(generator.standard_normal(shape) for shape in faces)
    axes = ",".join("xyz"[: solid.ndim])
    v = divfree.project(u, axes=axes, spacing=1, solid=solid, bc="x-=fixed,y=wall", **medium)
    require_small(name, np.sum([np.diff(part, axis=a) for a, part in enumerate(v)], axis=0))
    require_small("  flow inside it", v[0][1:][solid])


def check_mesh() -> None:
    """On linear triangles, a divergence-free field is orthogonal to every inner hat's gradient."""
    points = np.mgrid[:30, :20].astype(float)
    points[:, 1:-1, 1:-1] += generator.uniform(-0.3, 0.3, (2, 28, 18))
    points = points.reshape(2, -1).T
    cells = Delaunay(points).simplices
    u = generator.standard_normal(points.shape)
    v = divfree.project(u, axes="p,c", points=points, cells=cells)
    corners = np.concatenate([np.ones((len(cells), 3, 1)), points[cells]], axis=2)
    gradients = np.linalg.inv(corners)[:, 1:]
    fluxes = np.einsum("t,tc,tck->tk", abs(np.linalg.det(corners)), v[cells].mean(1), gradients)
    require_small("mesh", np.bincount(cells.ravel(), fluxes.ravel()).reshape(30, 20)[1:-1, 1:-1])
    assert v.std() > 0.5


def check_units() -> None:
    u = generator.standard_normal((2, 16, 16))
    line = np.arange(16.0)
    data = xr.Dataset(
        {"u": (("x", "y"), u[0], {"units": "m/s"}), "v": (("x", "y"), u[1], {"units": "knot"})},
        {"x": ("x", line, {"units": "km"}), "y": ("y", line, {"units": "nautical_mile"})},
    )
    fixed = divfree.project(data)
    # A knot is a nautical mile an hour.
    divergence = 3.6 * np.gradient(fixed.u, axis=0) + np.gradient(fixed.v, axis=1)
    require_small("units", divergence[1:-1, 1:-1])


def check_contents() -> None:
    names = {path.name for path in files("divfree") or []}
    assert {"page.css", "py.typed", "LICENSE", "petsc", "nanobind", "libqhull-dev"} <= names


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "the input flows through")  # Noise does.
    check_box()
    disc = np.hypot(*np.ogrid[-20:44, -15:17]) < 6
    check_obstacle("obstacle", disc)
    # Weights of high contrast call for multigrid.
    block = np.pad(np.ones((4, 4, 4), bool), 6)
    check_obstacle(
        "weighted 3-D obstacle", block, weight=np.exp(generator.normal(0, 2, block.shape))
    )
    check_mesh()
    check_units()
    check_contents()
    print("The wheel works.")
