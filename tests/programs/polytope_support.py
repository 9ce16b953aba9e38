"""Meshes of polygons and polyhedra in the unit square or cube, and flows on them."""

import itertools
import json
import shlex
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import vtk
from scipy.spatial import ConvexHull, Delaunay, Voronoi
from support import save
from vtk.util.numpy_support import numpy_to_vtk


def report_of(batch, options, program="project_divfree", code=0):
    """Like support.project, in the batch's process. A refusal has only its text."""
    target = "" if program.startswith("check") else "-o out.h5"
    command = f"{program} in.h5 {target} --overwrite --report report.json {options}"
    result, text = batch.run(shlex.split(command))
    assert result == code, text
    return {**(json.loads(Path("report.json").read_text()) if code != 2 else {}), "text": text}


@dataclass
class Cells:
    """A cell is a ring of nodes in 2-D, and a list of rings or a prism's nodes in 3-D."""

    points: np.ndarray
    cells: list
    centres: np.ndarray
    volumes: np.ndarray

    def save(self, **arrays):
        """Saves the arrays in in.h5, and returns the options that read its `u` on this mesh."""
        if self.points.shape[1] == 3:
            write_vtkhdf("mesh.vtkhdf", self.points, self.cells)
            save(**arrays)
            return "--field u --mesh mesh.vtkhdf"
        width = max(map(len, self.cells))
        rows = [[*cell, *[-1] * (width - len(cell))] for cell in self.cells]
        save(points=self.points, cells=rows, **arrays)
        return "--field u --points points --cells cells"

    def size(self, u):
        return np.sqrt(self.volumes @ (u.reshape(len(u), -1) ** 2).sum(axis=1))


def write_vtkhdf(path, points, cells):
    grid = vtk.vtkUnstructuredGrid()
    grid.SetPoints(vtk.vtkPoints())
    grid.GetPoints().SetData(numpy_to_vtk(np.ascontiguousarray(points), deep=True))
    for cell in cells:
        if np.ndim(cell[0]) == 0:
            kinds = {
                8: vtk.VTK_HEXAHEDRON,
                10: vtk.VTK_PENTAGONAL_PRISM,
                12: vtk.VTK_HEXAGONAL_PRISM,
            }
            grid.InsertNextCell(kinds[len(cell)], len(cell), list(cell))
        else:
            numbers = vtk.vtkIdList()
            for number in [len(cell), *[k for face in cell for k in (len(face), *face)]]:
                numbers.InsertNextId(number)
            grid.InsertNextCell(vtk.VTK_POLYHEDRON, numbers)
    writer = vtk.vtkHDFWriter()
    writer.SetInputData(grid)
    writer.SetFileName(path)
    writer.Write()


def in_order(ring, points):
    """The nodes of a flat, convex face in order round it, one way or the other."""
    steps = points[ring] - points[ring].mean(axis=0)
    x, y = np.linalg.svd(steps)[2][:2] @ steps.T
    return [int(ring[k]) for k in np.argsort(np.arctan2(y, x))]


def centroid(corners):
    simplices = corners[Delaunay(corners).simplices]
    volumes = np.abs(np.linalg.det(simplices[:, 1:] - simplices[:, :1]))
    return volumes @ simplices.mean(axis=1) / volumes.sum()


def voronoi(n, dimension=2, jitter=0.35, periodic=False):
    """The Voronoi cells of a jittered lattice. If periodic, the sides along x are ragged."""
    seeds = np.indices([n] * dimension).reshape(dimension, -1).T + 0.5
    seeds = (seeds + np.random.default_rng(n).uniform(-jitter, jitter, seeds.shape)) / n
    count = len(seeds)
    for a in range(dimension):
        low, high = seeds[seeds[:, a] < 2 / n], seeds[seeds[:, a] > 1 - 2 / n]
        if periodic and a == 0:
            low[:, a], high[:, a] = low[:, a] + 1, high[:, a] - 1
        else:
            low[:, a], high[:, a] = -low[:, a], 2 - high[:, a]
        seeds = np.r_[seeds, low, high]
    diagram = Voronoi(seeds)
    regions = [diagram.regions[r] for r in diagram.point_region[:count]]
    used = np.unique(np.concatenate(regions))
    points = diagram.vertices[used]
    corners = [np.searchsorted(used, region) for region in regions]
    cells = [in_order(ring, points) if dimension == 2 else [] for ring in corners]
    for pair, ring in zip(diagram.ridge_points, diagram.ridge_vertices) if dimension == 3 else ():
        for cell in pair[pair < count]:
            cells[cell].append(in_order(np.searchsorted(used, ring), points))
    centres = np.array([centroid(points[ring]) for ring in corners])
    return Cells(points, cells, centres, np.array([ConvexHull(points[c]).volume for c in corners]))


def tree(n, dimension=2, splits=(2,), share_nodes=True):
    """A quadtree or an octree. The cells in a ball are split, once for each number of parts."""
    boxes = [(np.array(i) / n, 1 / n) for i in np.ndindex(*[n] * dimension)]
    for level, parts in enumerate(splits):
        coarse, boxes = boxes, []
        for low, size in coarse:
            ball = np.linalg.norm(low + size / 2 - [0.4, 0.2, 0.45][:dimension])
            m = parts if ball < 0.36 - 0.04 * level else 1
            boxes += [
                (low + np.array(i) * size / m, size / m) for i in np.ndindex(*[m] * dimension)
            ]
    ring = [(0, 0), (1, 0), (1, 1), (0, 1)]
    corners = ring if dimension == 2 else [(*xy, z) for z, xy in itertools.product((0, 1), ring)]
    points = np.concatenate([low + size * np.array(corners) for low, size in boxes]).round(12)
    nodes = np.arange(len(points))
    if share_nodes:
        points, nodes = np.unique(points, axis=0, return_inverse=True)
    cells = nodes.reshape(len(boxes), -1)
    volumes = np.array([size**dimension for _, size in boxes])
    return Cells(points, cells.tolist(), points[cells].mean(axis=1), volumes)


def vortex(points):
    """A divergence-free flow that slips along the sides of the box."""
    s, c = np.sin(np.pi * points.T), np.cos(np.pi * points.T)
    if len(s) == 2:
        return np.c_[s[0] * c[1], -c[0] * s[1]]
    return np.c_[s[0] * c[1] * c[2], c[0] * s[1] * c[2], -2 * c[0] * c[1] * s[2]]


def gradient(points):
    """The gradient of the product of cos πx, cos πy and so on, which slips along the sides too."""
    u = vortex(points)
    u[:, -1] /= 1 - points.shape[1]
    return u


def stream(points):
    """A divergence-free flow along x, with a period of 1, that slips along the other sides."""
    x, y = np.pi * points.T[:2]
    u = np.zeros_like(points)
    u[:, 0], u[:, 1] = 1 + np.sin(2 * x + 1) * np.cos(y) / 2, -np.cos(2 * x + 1) * np.sin(y)
    return u
