"""Makes one mesh, with named sides, of the blocks and cells that VTK reads."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

import numpy as np
from scipy.spatial import KDTree

from divfree._arrays import Array
from divfree._errors import InputError

SIDE_PREFIX = "side:"
# The arrays in which meshio and Gmsh give boundary cells the numbers of their physical groups.
TAG_ARRAYS = ("gmsh:physical", "CellEntityIds")


@dataclass
class JoinedMesh:
    """An image, a rectilinear grid or an unstructured grid, as PyVista holds it."""

    data: Any
    # The faces of each side, each as its number of nodes and then the nodes.
    sides: dict[str, Array] = field(default_factory=dict)
    # What was left out, and why.
    skipped: dict[str, str] = field(default_factory=dict)


def leaves(pyvista: Any, data: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(data, pyvista.MultiBlock):
        for index, block in enumerate(data):
            yield from leaves(pyvista, block, data.get_block_name(index) or f"block{index}")
    elif isinstance(data, pyvista.PartitionedDataSet):
        for part in data:
            yield from leaves(pyvista, part, name)
    elif data is not None and data.n_points > 0:
        yield name, data


def cell_dimensions(pyvista: Any, grid: Any) -> Array:
    types, places = np.unique(grid.celltypes, return_inverse=True)
    return np.array([pyvista.CellType(kind).dimension for kind in types], int)[places]


def require_sound_cells(pyvista: Any, block: Any) -> None:
    """VTK's readers take the numbers of nodes on trust, and its filters crash on bad ones."""
    if isinstance(block, pyvista.UnstructuredGrid):
        cells = block.GetCells()
        if cells is None or cells.GetNumberOfCells() != len(block.celltypes):
            raise InputError("the list of cells is missing or damaged. Save the mesh again")
        lists = [cells]
    elif isinstance(block, pyvista.PolyData):
        lists = [block.GetVerts(), block.GetLines(), block.GetPolys(), block.GetStrips()]
    else:
        return
    for cells in lists:
        nodes = np.asarray(cells.GetConnectivityArray())
        if not cells.IsValid() or np.any((nodes < 0) | (nodes >= block.n_points)):
            raise InputError(
                "some cells are damaged, or have nodes that are missing. Save it again"
            )


def as_unstructured(pyvista: Any, block: Any) -> Any:
    """Leaves out the cells that are blanked, or that repeat those of another piece."""
    require_sound_cells(pyvista, block)
    if isinstance(block, pyvista.PolyData) and block.n_strips > 0:
        block = block.triangulate(pass_verts=True, pass_lines=True)
    grid = block.cast_to_unstructured_grid()
    if "vtkGhostType" in grid.cell_data:
        grid = take_cells(grid, grid.cell_data.pop("vtkGhostType") == 0)
    grid.point_data.pop("vtkGhostType", None)
    return grid


def take_cells(grid: Any, chosen: Array) -> Any:
    if chosen.all():
        return grid
    return grid.extract_cells(np.flatnonzero(chosen), pass_cell_ids=False, pass_point_ids=False)


def node_places(faces: Array) -> Array:
    """Says which entries of a list of faces are nodes, rather than numbers of nodes."""
    is_node = np.ones(len(faces), bool)
    start = 0
    while start < len(faces):
        is_node[start] = False
        start += max(int(faces[start]), 0) + 1
    return is_node


def faces_on(grid: Any, tree: KDTree, patch: Any) -> Array | None:
    """Gives the cells of a patch the mesh's own nodes. Returns None if it has other nodes."""
    faces: Array = np.array(patch.cells, np.int64)
    is_node = node_places(faces)
    distances, nodes = tree.query(patch.points[faces[is_node]])
    faces[is_node] = nodes
    return faces if distances.max() <= 1e-7 * grid.length else None


def require_no_baffle(sides: dict[str, Array]) -> None:
    """A wall without thickness is two patches on the same nodes, which would join their cells."""
    seen: dict[frozenset[int], str] = {}
    for name, faces in sides.items():
        for face in np.split(faces, np.flatnonzero(~node_places(faces))[1:]):
            nodes = frozenset(face[1:].tolist())
            if nodes in seen:
                raise InputError(
                    f"'{seen[nodes]}' and '{name}' have a face in the same place, as on a baffle, "
                    "which is not handled. Give the wall a thickness"
                )
            seen[nodes] = name


def tagged_patches(grid: Any, is_face: Array) -> Iterator[tuple[str, Any]]:
    for array in TAG_ARRAYS:
        if array in grid.cell_data:
            numbers = np.asarray(grid.cell_data[array])
            for number in np.unique(numbers[is_face & (numbers > 0)]):
                yield str(int(number)), take_cells(grid, is_face & (numbers == number))
            return


def keep_stored_sides(mesh: JoinedMesh, is_renumbered: bool) -> None:
    """Takes over the arrays by which the programs' own files name their sides."""
    points, fields = mesh.data.point_data, mesh.data.field_data
    for array in [name for name in points if name.startswith(SIDE_PREFIX)]:
        if is_renumbered:
            raise InputError(
                f"the side '{array}' would lose its faces when the pieces are joined. Give the "
                "file to the programs as it is"
            )
        if array in fields:
            mesh.sides[unquote(array.removeprefix(SIDE_PREFIX))] = np.array(fields.pop(array))
            del points[array]


def join_blocks(pyvista: Any, data: Any, in_pieces: bool, with_sides: bool) -> JoinedMesh:
    """The cells of the highest dimension make the mesh, and those of the next its sides."""
    blocks = list(leaves(pyvista, data))
    if not blocks:
        raise InputError("VTK finds no points. If the file is damaged, copy or save it again")
    first = blocks[0][1]
    is_grid = isinstance(first, pyvista.ImageData | pyvista.RectilinearGrid)
    if len(blocks) == 1 and is_grid and not np.any(first.cell_data.get("vtkGhostType", 0)):
        return JoinedMesh(first)

    grids = [(name, as_unstructured(pyvista, block)) for name, block in blocks]
    dimensions = [cell_dimensions(pyvista, grid) for _, grid in grids]
    top = max(own.max(initial=0) for own in dimensions)
    parts = []
    patches: list[tuple[str, Any]] = []
    skipped = {}
    for (name, grid), own in zip(grids, dimensions, strict=True):
        if own.max(initial=0) == top:
            parts.append(take_cells(grid, own == top))
            patches += tagged_patches(grid, own == top - 1)
            if np.any(own < top):
                skipped["values on cells of lower dimension"] = "those cells fill no space"
        elif own.max(initial=0) == top - 1 > 0:
            patches.append((name, take_cells(grid, own == top - 1)))
            if grid.n_arrays > 0:
                skipped["values on the sides"] = "only those of the cells and nodes are copied"
        else:
            skipped[name] = "the block is neither a part of the mesh nor a side"

    mesh = JoinedMesh(parts[0], skipped=skipped)
    if len(parts) > 1 or in_pieces:
        mesh.data = pyvista.merge(parts, merge_points=False).clean(
            tolerance=0, produce_merge_map=False, average_point_data=False
        )
        for name in {name for part in parts for name in part.array_names}:
            if name not in mesh.data.array_names:
                skipped[name] = "only some blocks have it"
    keep_stored_sides(mesh, is_renumbered=mesh.data.n_points != first.n_points)
    if with_sides and patches:
        tree = KDTree(mesh.data.points)
        for name, patch in patches:
            faces = faces_on(mesh.data, tree, patch)
            if faces is None:
                skipped[name] = "its nodes are not those of the mesh, so it is no side"
            else:
                mesh.sides[name] = np.concatenate([mesh.sides.get(name, faces[:0]), faces])
    return mesh
