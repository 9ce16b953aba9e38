"""A mesh file can be read in portions, which add up to it and take a share of the memory."""

import json
import subprocess
from pathlib import Path

import h5py
import meshio
import numpy as np
import pytest
import vtk_writers
from support import ROOT, SANITIZED, TOOLS, project
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkIdList, vtkPoints
from vtkmodules.vtkCommonDataModel import vtkPartitionedDataSet, vtkUnstructuredGrid
from vtkmodules.vtkIOHDF import vtkHDFWriter

LINE, TRIANGLE, QUAD, TETRA, HEXAHEDRON, POLYHEDRON = 3, 5, 9, 10, 12, 42
SIZES = {LINE: 2, TRIANGLE: 3, QUAD: 4, TETRA: 4, HEXAHEDRON: 8}
DIMENSIONS = {LINE: 1, TRIANGLE: 2, QUAD: 2, TETRA: 3, HEXAHEDRON: 3, POLYHEDRON: 3}
GMSH = {LINE: 1, TRIANGLE: 2, QUAD: 3, TETRA: 4, HEXAHEDRON: 5}
XDMF = {LINE: [2, 2], TRIANGLE: [4], QUAD: [5], TETRA: [6], HEXAHEDRON: [9]}
GROUP = "gmsh:physical"


class Sample:
    """Cells of several types in any order, with random nodes. The x of a node is its number."""

    def __init__(self, count, types):
        random = np.random.default_rng(count)
        self.points = np.c_[np.arange(count + 8.0), random.random((count + 8, 2))]
        self.types = random.permutation(np.resize(types, count)).tolist()
        self.groups = random.integers(0, 3, count).tolist()
        self.cells = []
        for first, kind in enumerate(self.types):
            nodes = (first + np.r_[0, 1 + random.permutation(8)]).tolist()[: SIZES.get(kind, 5)]
            a, b, c, d, top = [*nodes, 0, 0, 0][:5]
            pyramid = [[a, b, c, d], [a, b, top], [b, c, top], [c, d, top], [d, a, top]]
            self.cells.append(pyramid if kind == POLYHEDRON else nodes)
        self.dimension = max(DIMENSIONS[kind] for kind in types)

    def rows(self, dimension=None):
        rows = zip(self.types, self.cells, self.groups)
        return [row for row in rows if dimension in (None, DIMENSIONS[row[0]])]

    def grid(self, rows=slice(None)):
        grid = vtkUnstructuredGrid(points=vtkPoints())
        grid.GetPoints().SetData(numpy_to_vtk(self.points, deep=True))
        for kind, cell, _ in self.rows()[rows]:
            numbers = vtkIdList()
            for number in face_stream(cell) if kind == POLYHEDRON else cell:
                numbers.InsertNextId(number)
            grid.InsertNextCell(kind, numbers)
        vtk_writers.attach(grid.GetCellData(), **{GROUP: self.groups[rows]})
        return grid

    def halves(self):
        middle = len(self.cells) // 2
        return self.grid(slice(middle)), self.grid(slice(middle, None))


def face_stream(faces):
    return [len(faces), *[number for face in faces for number in (len(face), *face)]]


def text(numbers):
    return " ".join(map(str, numbers))


def vtu(*settings):
    def write(sample):
        vtk_writers.write("mesh.vtu", sample.grid(), *settings)
        return "mesh.vtu"

    return write


def pvtu(sample):
    """The second piece repeats the last three cells of the first."""
    middle = len(sample.cells) // 2
    pieces = [sample.grid(slice(middle)), sample.grid(slice(middle - 3, None))]
    vtk_writers.write_pieces("mesh.pvtu", pieces)
    return "mesh.pvtu"


def vtkhdf(sample):
    parts = vtkPartitionedDataSet()
    for number, half in enumerate(sample.halves()):
        parts.SetPartition(number, half)
    writer = vtkHDFWriter(file_name="mesh.vtkhdf", compression_level=1)
    writer.SetInputData(parts)
    writer.Write()
    return "mesh.vtkhdf"


def vtkhdf_with_faces_reversed(sample):
    """The table of faces is not in the order in which the cells use them."""
    writer = vtkHDFWriter(file_name="mesh.vtkhdf")
    writer.SetInputData(sample.grid())
    writer.Write()
    with h5py.File("mesh.vtkhdf", "r+") as file:
        top = file["VTKHDF"]
        if POLYHEDRON in sample.types:
            faces = np.split(top["FaceConnectivity"][:], top["FaceOffsets"][1:-1])[::-1]
            top["FaceConnectivity"][:] = np.concatenate(faces)
            top["FaceOffsets"][1:] = np.cumsum([len(face) for face in faces])
            top["PolyhedronToFaces"][:] = len(faces) - 1 - top["PolyhedronToFaces"][:]
    return "mesh.vtkhdf"


def xdmf(form):
    def write(sample):
        topology = []
        for kind, cell, _ in sample.rows():
            topology += [16, *face_stream(cell)] if kind == POLYHEDRON else XDMF[kind] + cell
        with h5py.File("mesh.h5", "w") as file:

            def item(name, values):
                file[name] = values
                content = f"mesh.h5:/{name}" if form == "HDF" else text(np.ravel(values).tolist())
                return f'<DataItem Format="{form}">{content}</DataItem>'

            Path("mesh.xdmf").write_text(
                f'<Xdmf><Domain><Grid><Topology Type="Mixed">{item("cells", topology)}</Topology>'
                f"<Geometry>{item('points', sample.points)}</Geometry>"
                f'<Attribute Name="{GROUP}" Center="Cell">{item("groups", sample.groups)}'
                "</Attribute></Grid></Domain></Xdmf>"
            )
        return "mesh.xdmf"

    return write


def gmsh_22(sample):
    """Each cell of the highest dimension is in three groups, and the lines are shuffled."""
    elements = []
    for kind, cell, group in sample.rows():
        for number in [7, 8, 9] if DIMENSIONS[kind] == sample.dimension else [group]:
            elements.append([2 * len(elements) + 1, GMSH[kind], 2, number, 1, *np.add(cell, 1)])
    np.random.default_rng(0).shuffle(elements)
    nodes = [[k + 1, *point] for k, point in enumerate(sample.points.tolist())]
    lines = ["$MeshFormat", "2.2 0 8", "$EndMeshFormat"]
    for name, rows in [("Nodes", nodes), ("Elements", elements)]:
        lines += [f"${name}", str(len(rows)), *map(text, rows), f"$End{name}"]
    Path("mesh.msh").write_text("\n".join(lines))
    return "mesh.msh"


def output_of(*words):
    command = [TOOLS / "mesh_portions", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def portions(path, parts):
    return [json.loads(line) for line in output_of(path, parts).splitlines()]


def check(sample, path, parts):
    """Returns the number of cells in each portion."""
    tags = {}
    for _, face, group in sample.rows(sample.dimension - 1):
        if group:
            tags.setdefault(str(group), []).append(face)
    cells, counts = [], []
    for mesh in portions(path, parts):
        numbers = [int(x) for x, _, _ in mesh["points"]]
        assert mesh["points"] == sample.points[numbers].tolist()
        assert set(numbers) == set(range(len(sample.points)))

        def renumbered(item, numbers=numbers):
            return numbers[item] if isinstance(item, int) else [renumbered(k) for k in item]

        assert mesh["dimension"] == sample.dimension
        assert {name: renumbered(faces) for name, faces in mesh["tags"].items()} == tags
        cells += [(kind, renumbered(cell)) for kind, cell in mesh["cells"]]
        counts.append(len(mesh["cells"]))
    assert cells == [(kind, cell) for kind, cell, _ in sample.rows(sample.dimension)]
    return counts


WRITERS = {
    "vtu": vtu(),
    "vtu raw": vtu("EncodeAppendedDataOff", "SetCompressorTypeToNone"),
    "vtu inline": vtu("SetDataModeToBinary", "SetByteOrderToBigEndian"),
    "vtu ascii": vtu("SetDataModeToAscii"),
    "pvtu": pvtu,
    "vtkhdf": vtkhdf,
    "vtkhdf faces": vtkhdf_with_faces_reversed,
    "xdmf": xdmf("HDF"),
    "xdmf inline": xdmf("XML"),
    "gmsh": gmsh_22,
}


def solid_types(name):
    return [LINE, TRIANGLE, QUAD, TETRA, HEXAHEDRON, TETRA if name == "gmsh" else POLYHEDRON]


@pytest.mark.parametrize("name", WRITERS)
def test_portions_add_up_to_the_mesh(name):
    for types in [solid_types(name), [LINE, TRIANGLE, QUAD]]:
        sample = Sample(24, types)
        path = WRITERS[name](sample)
        counts = check(sample, path, 3)
        assert max(counts) - min(counts) <= 1
        assert 0 in check(sample, path, 20)


@pytest.mark.slow
@pytest.mark.parametrize("name", WRITERS)
def test_arrays_of_many_blocks(name):
    sample = Sample(15000, solid_types(name))
    path = WRITERS[name](sample)
    check(sample, path, 1)
    counts = check(sample, path, 3)
    assert max(counts) < 1.05 * min(counts)


@pytest.mark.parametrize(
    "name", ["22", "22_binary", "41", "41_binary", "41_parts", "complete", "incomplete"]
)
def test_files_of_gmsh_itself(name):
    path = ROOT / f"tests/io/meshes/solids_{name}.msh"
    [whole] = portions(path, 1)
    for parts in [3, 20]:
        meshes = portions(path, parts)
        assert [cell for mesh in meshes for cell in mesh["cells"]] == whole["cells"]
        assert all({**mesh, "cells": whole["cells"]} == whole for mesh in meshes)


@pytest.mark.parametrize("name", ["vtu", "vtkhdf", "xdmf"])
def test_a_refusal_counts_the_cells_of_the_whole_file(name):
    sample = Sample(24, [TRIANGLE, POLYHEDRON])
    last = max(k for k, kind in enumerate(sample.types) if kind == POLYHEDRON)
    del sample.cells[last][3:]
    assert f"cell {last} is a polyhedron with under 4 faces" in output_of(WRITERS[name](sample), 3)


def test_damage_deep_in_a_text_is_placed_exactly():
    sample = Sample(2000, [TETRA])
    lines = Path(gmsh_22(sample)).read_text().split("\n")
    lines[-2] += "x"
    Path("mesh.msh").write_text("\n".join(lines))
    assert f"line {len(lines) - 1} has '{lines[-2].split()[-1]}'" in output_of("mesh.msh", 3)
    content = Path(WRITERS["vtu ascii"](sample)).read_text().replace("</Cells>", "</Sells>")
    Path("mesh.vtu").write_text(content)
    assert f"broken at byte {content.index('Sells')}" in output_of("mesh.vtu", 3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("suffix", "options"),
    [("vtu", {}), ("vtu", {"compression": None}), ("vtu", {"binary": False}), ("xdmf", {})],
)
def test_a_result_carries_over_arrays_of_many_blocks(suffix, options):
    nodes = np.arange(70 * 70).reshape(70, 70)
    points = vtk_writers.padded(np.indices(nodes.shape).reshape(2, -1).T / 64)
    quads = nodes[:-1, :-1].reshape(-1, 1) + np.array([0, 70, 71, 1])
    shape = (nodes.size, 12, 10) if suffix == "xdmf" else (nodes.size, 9)
    wide = np.arange(np.prod(shape)).reshape(shape)
    arrays = {"u": points * [1, -1, 0], "wide": wide}
    meshio.write(f"in.{suffix}", meshio.Mesh(points, [("quad", quads)], arrays), **options)
    project("--field u", source=f"in.{suffix}", output=f"out.{suffix}")
    result = meshio.read(f"out.{suffix}")
    assert (result.points == points).all() and (result.cells[0].data == quads).all()
    assert (result.point_data["wide"] == wide).all()
    assert np.abs(result.point_data["u"] - arrays["u"]).max() < 1e-9


@pytest.mark.slow
@pytest.mark.skipif(SANITIZED, reason="AddressSanitizer holds freed memory back")
@pytest.mark.parametrize(
    ("path", "options"),
    [
        ("mesh.msh", {"file_format": "gmsh"}),
        ("mesh.vtu", {"compression": None}),
        ("mesh.xdmf", {"compression": None}),
        ("mesh.vtkhdf", {}),
    ],
)
def test_a_portion_takes_little_memory(path, options):
    count = 1_000_000
    cells = (np.arange(count)[:, None] + np.arange(4)) % 999 + np.arange(count)[:, None] // 999
    points = np.random.default_rng(0).random((cells.max() + 1, 3))
    if path == "mesh.vtkhdf":
        with h5py.File(path, "w") as file:
            file.create_group("VTKHDF").update(
                NumberOfPoints=[len(points)],
                NumberOfCells=[count],
                NumberOfConnectivityIds=[cells.size],
                Points=points,
                Types=np.full(count, TETRA, "u1"),
                Offsets=4 * np.arange(count + 1),
                Connectivity=cells.ravel(),
            )
    else:
        meshio.write(path, meshio.Mesh(points, [("tetra", cells)]), **options)
    half = cells.nbytes / 2 / 1024
    assert int(output_of(path, 16, 5)) < half < int(output_of(path, 1, 0))
    if path in ("mesh.vtu", "mesh.xdmf"):
        assert int(output_of(path)) < half
