"""Remakes the files in this folder with other people's writers.

Needs the gmsh program, and h5py, meshio and vtk from PyPI. Run it in this folder.
"""

import subprocess
import tempfile
from pathlib import Path

import h5py
import meshio
import numpy as np
import vtk

# Two unit squares side by side, the left one in two triangles. No cell uses node 2.
POINTS = np.array([[0, 0, 0], [1, 0, 0], [9, 9, 0], [2, 0, 0], [0, 1, 0], [1, 1, 0], [2, 1, 0.0]])
TRIANGLES = [[0, 1, 5], [0, 5, 4]]
LINES = [[4, 0], [0, 1], [1, 3], [3, 6]]
CELLS = [("line", LINES), ("triangle", TRIANGLES), ("quad", [[1, 3, 6, 5]])]
GROUPS = [[1, 2, 2, 0], [7, 7], [7]]

# A quadrilateral and a triangle.
FLOOR = """
Point(1) = {0, 0, 0}; Point(2) = {1, 0, 0}; Point(3) = {1, 1, 0}; Point(4) = {0, 1, 0};
Point(5) = {2, 0, 0};
Line(1) = {1, 2}; Line(2) = {2, 3}; Line(3) = {3, 4}; Line(4) = {4, 1};
Line(5) = {2, 5}; Line(6) = {5, 3};
Curve Loop(1) = {1:4}; Plane Surface(1) = {1};
Curve Loop(2) = {5, 6, -2}; Plane Surface(2) = {2};
Transfinite Curve{1:6} = 2; Transfinite Surface{1}; Recombine Surface{1};
"""
# On them a hexahedron and a prism, and below them a cube of tetrahedra with one pyramid.
SOLIDS = """
layer[] = Extrude {0, 0, 1} { Surface{1, 2}; Layers{1}; Recombine; };
cube[] = Extrude {0, 0, -1} { Surface{1}; };
Transfinite Curve{:} = 2; Transfinite Surface{cube[0], cube[2], cube[3], cube[4], cube[5]};
Physical Surface("top lid", 1) = {layer[0], layer[6]};
Physical Surface(2) = {layer[0]};
Physical Volume("fluid", 1) = {Volume{:}};
Physical Volume("again", 2) = {layer[1]};
"""


def gmsh(name: str, options: str, solids: str = SOLIDS) -> None:
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "solids.geo")
        script.write_text(FLOOR + solids)
        subprocess.run(["gmsh", "-v", "2", "-3", script, "-o", name, *options.split()], check=True)


gmsh("solids_22.msh", "-format msh22")
gmsh("solids_22_binary.msh", "-format msh22 -bin")
gmsh("solids_41.msh", "-format msh41 -save_parametric")
gmsh("solids_41_binary.msh", "-format msh41 -bin")
gmsh("solids_41_parts.msh", "-format msh41 -part 2")
gmsh("solids_complete.msh", "-format msh41 -order 2")
gmsh("solids_incomplete.msh", "-format msh22 -order 2 -string Mesh.SecondOrderIncomplete=1;")
gmsh("floor_complete.msh", "-format msh22 -order 2", "")
gmsh("floor_incomplete.msh", "-format msh41 -order 2 -string Mesh.SecondOrderIncomplete=1;", "")
floor = meshio.read("floor_complete.msh")
floor_cells = [block for block in floor.cells if block.dim > 0]
meshio.write("floor_complete.xdmf", meshio.Mesh(floor.points, floor_cells), data_format="XML")

strip = meshio.Mesh(POINTS, CELLS, cell_data={"gmsh:physical": GROUPS})
meshio.write("strip.msh", strip, "gmsh22", binary=False)
strip.cell_data = {
    "gmsh:physical": [np.array(groups) for groups in GROUPS],
    "patch": [np.array([5, 5, 0, 0]), np.array([9, 9]), np.array([9])],
}
strip.point_data = {"kind": np.array([4, 6, 0, 6, 4, 0, 0]), "speed": POINTS[:, 0] / 4}
meshio.write("strip.vtu", strip)
meshio.write("strip.xdmf", strip, compression=None)
meshio.write("strip_inline.xdmf", strip, data_format="XML")
with meshio.xdmf.TimeSeriesWriter("series.xdmf", data_format="XML") as series:
    series.write_points_cells(POINTS[:, :2], [("triangle", np.array(TRIANGLES))])
    for time in range(2):
        series.write_data(time, point_data={"kind": strip.point_data["kind"] + time})


def write(writer: vtk.vtkAlgorithm, data: vtk.vtkDataObject, name: str) -> None:
    writer.SetInputData(data)
    writer.SetFileName(name)
    writer.Write()


def one_cell(kind: int, count: int) -> vtk.vtkUnstructuredGrid:
    grid = vtk.vtkUnstructuredGrid()
    grid.SetPoints(vtk.vtkPoints())
    for k in range(count):
        grid.GetPoints().InsertNextPoint(k % 2, k // 2 % 2, k // 4)
    grid.InsertNextCell(kind, count, list(range(count)))
    return grid


reader = vtk.vtkXMLUnstructuredGridReader(file_name="strip.vtu")
reader.Update()
raw = vtk.vtkXMLUnstructuredGridWriter(encode_appended_data=False)
write(raw, reader.GetOutput(), "strip_appended.vtu")
write(vtk.vtkXMLUnstructuredGridWriter(), one_cell(vtk.VTK_VOXEL, 8), "voxel.vtu")
write(vtk.vtkXMLUnstructuredGridWriter(), one_cell(vtk.VTK_LAGRANGE_TRIANGLE, 10), "cubic.vtu")

parts = vtk.vtkPartitionedDataSet()
for k in range(2):
    parts.SetPartition(k, reader.GetOutput())
for name, data in {"strip.vtkhdf": reader.GetOutput(), "strip_twice.vtkhdf": parts}.items():
    write(vtk.vtkHDFWriter(chunk_size=8), data, name)

# The layout that DOLFINx gives a mesh and its facet tags; facets.xdmf describes it.
with h5py.File("facets.h5", "w") as file:
    file["Mesh/mesh/geometry"] = POINTS[:, :2]
    file["Mesh/mesh/topology"] = TRIANGLES
    file["MeshTags/facets/topology"] = LINES[:2]
    file["MeshTags/facets/Values"] = np.array([[0], [3]], dtype=np.int32)
