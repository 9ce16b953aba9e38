"""A mesh, from arrays of points, cells and tags."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from divfree import _core
from divfree._arrays import Array, real
from divfree._errors import InputError
from divfree._options import assignments


def whole(values: ArrayLike, name: str) -> Array:
    array = real(values, name)
    if not ((array == np.floor(array)) & (np.abs(array) < 2.0**53)).all():
        raise InputError(f"`{name}` has values that are not whole numbers. Give indices or types")
    return np.ascontiguousarray(array, np.int64)


class Mesh:
    """Values are on its nodes or its cells, whichever there are `count` of."""

    def __init__(self, count: int, options: dict[str, Any]) -> None:
        for name in options.keys() - {"points", "cells", "tags", "bc", "location"}:
            raise InputError(f"`{name}` is for rectilinear grids, and axis p is a mesh's. Drop it")
        if "points" not in options or "cells" not in options:
            raise InputError(
                "axis p runs over the nodes or cells of a mesh. Pass `points` and `cells`; meshio "
                "reads them from a file, and scipy.spatial.Delaunay joins bare points"
            )
        self.points = np.ascontiguousarray(real(options["points"], "points"), np.float64)
        self.cells = whole(options["cells"], "cells")
        if self.points.shape[1:] not in ((2,), (3,)) or self.cells.ndim != 2:
            raise InputError(
                f"`points` has the shape {self.points.shape} and `cells` {self.cells.shape}. Give "
                "a row of 2 or 3 coordinates for each node, and a row of nodes for each cell"
            )
        self.cell_dimension = 3 if (self.points[:, 2:] != self.points[:1, 2:]).any() else 2
        is_flat = self.cell_dimension == 2 or _core.is_one_cell_thick(self.points, self.cells)
        self.dimension = 2 if is_flat else 3
        self.sides = assignments(options.get("bc", ""), "bc")
        self._read_tags(options.get("tags", {}))
        self.location = self._locate(count, options.get("location"))

    def _read_tags(self, tags: ArrayLike | Mapping[str, ArrayLike]) -> None:
        if not isinstance(tags, Mapping):
            types = whole(tags, "tags").ravel()
            if len(types) != len(self.points):
                raise InputError(
                    f"`tags` has {len(types)} values for {len(self.points)} nodes. Give a type for "
                    "each node, or a dict of the faces of each side"
                )
            tags = {kind: np.flatnonzero(types == kind) for kind in np.unique(types)}
        members = {str(name): whole(indices, "tags") for name, indices in tags.items()}
        for name, indices in members.items():
            if indices.ndim > 2 or ((indices < 0) | (indices >= len(self.points))).any():
                raise InputError(
                    f"the tag {name!r} does not fit the {len(self.points)} nodes. Give its nodes, "
                    "or a row of nodes for each of its faces, counted from 0"
                )
        self.faces = {name: rows.tolist() for name, rows in members.items() if rows.ndim == 2}
        self.nodes = {name: row.tolist() for name, row in members.items() if row.ndim == 1}

    def _locate(self, count: int, location: str | None) -> str:
        counts = {"nodes": len(self.points), "centres": len(self.cells)}
        wanted = counts if location is None else [_core.location(location)]
        fitting = [name for name in wanted if counts.get(name) == count]
        if not fitting:
            raise InputError(
                f"the field has {count} values along p, and the mesh {counts['nodes']} nodes and "
                f"{counts['centres']} cells. Check `axes` and `location`"
            )
        if len(fitting) > 1:
            raise InputError(
                'the mesh has as many cells as nodes. Pass location="nodes" or "centres"'
            )
        return fitting[0]

    def build(self, location: str, sides: Mapping[str, str]) -> _core.Geometry:
        on_nodes = location == "nodes"
        return _core.Geometry.mesh(
            self.cell_dimension, self.points, self.cells, self.faces, self.nodes, on_nodes, sides
        )
