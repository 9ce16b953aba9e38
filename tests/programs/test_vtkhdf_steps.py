"""VTKHDF files whose unstructured grid has time steps, as VTK's own writer makes them."""

import h5py
import numpy as np
import pytest
from mesh_support import node_balance, square
from support import assert_close, load, noise, project, refusal, save
from vtk_support import read_series, read_vtkhdf, values_and_positions
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.util.vtkAlgorithm import VTKPythonAlgorithmBase
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import VTK_TRIANGLE, vtkUnstructuredGrid
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline as Pipeline
from vtkmodules.vtkIOHDF import vtkHDFWriter

FLAT, TRIANGLES, _ = square(5)
INNER = ((FLAT > 0) & (FLAT < 1)).all(axis=1)
TIMES = [0.25, 0.5, 2.0]
U = (noise(3, len(FLAT), 3) * [1, 1, 0]).astype(np.float32)
P = noise(3, len(TRIANGLES), seed=1)


class Solver(VTKPythonAlgorithmBase):
    def __init__(self):
        super().__init__(nInputPorts=0, outputType="vtkUnstructuredGrid")

    def RequestInformation(self, request, inputs, outputs):
        outputs.GetInformationObject(0).Set(Pipeline.TIME_STEPS(), TIMES, len(TIMES))
        outputs.GetInformationObject(0).Set(Pipeline.TIME_RANGE(), [TIMES[0], TIMES[-1]], 2)
        return 1

    def RequestData(self, request, inputs, outputs):
        time = outputs.GetInformationObject(0).Get(Pipeline.UPDATE_TIME_STEP())
        grid, points = vtkUnstructuredGrid.GetData(outputs), vtkPoints()
        points.SetData(numpy_to_vtk(np.c_[FLAT, 0 * FLAT[:, 0]], deep=True))
        grid.SetPoints(points)
        grid.Allocate()
        for triangle in TRIANGLES:
            grid.InsertNextCell(VTK_TRIANGLE, 3, triangle)
        for name, values, data in (("U", U, grid.GetPointData()), ("p", P, grid.GetCellData())):
            array = numpy_to_vtk(values[TIMES.index(time)], deep=True)
            array.SetName(name)
            data.AddArray(array)
        return 1


def write(compression=0):
    solver, writer = Solver(), vtkHDFWriter()
    writer.SetInputConnection(solver.GetOutputPort())
    writer.SetFileName("in.vtkhdf")
    writer.SetWriteAllTimeSteps(True)
    writer.SetCompressionLevel(compression)
    writer.SetChunkSize(25)  # A step is no whole number of chunks.
    writer.Write()


@pytest.mark.parametrize(
    ("ranks", "compression", "options"),
    [(1, 0, ""), (3, 0, "--ranks-per-frame 3 --dtype f64"), (3, 4, ""), (1, 4, "--dtype f64")],
)
def test_each_step_is_projected_and_vtk_reads_the_result(ranks, compression, options):
    write(compression=compression)
    project(f"--bc wall --vtk a.pvd {options}", ranks, "in.vtkhdf", "out.vtkhdf")
    save(u=U[..., :2], points=FLAT, cells=TRIANGLES)
    project("--field u --axes t,p,c --points points --cells cells --bc wall")
    results, export = read_vtkhdf("out.vtkhdf"), read_series("a.pvd")
    assert list(results) == list(export) == TIMES
    for step, time in enumerate(TIMES):
        v = values_and_positions(results[time], "U")[0]
        assert_close(v, np.c_[load()[step], 0 * v[:, 2]], 1e-6)
        assert np.abs(node_balance(FLAT, TRIANGLES, v[:, :2]))[INNER].max() < 1e-6
        assert_close(values_and_positions(results[time], "p")[0], P[step], 0)
        assert_close(values_and_positions(export[time], "p")[0], P[step], 0)


def test_some_steps_can_be_taken_and_read_again():
    write()
    project("--bc wall", source="in.vtkhdf", output="all.vtkhdf")
    project("--bc wall --frames 1:", source="in.vtkhdf")
    project("--vtk a.pvd", source="out.h5", output="again.h5")
    assert list(read_series("a.pvd")) == TIMES[1:]
    whole = load("VTKHDF/PointData/U", "all.vtkhdf").reshape(U.shape)
    assert_close(load("VTKHDF/PointData/U", "again.h5"), whole[1:], 1e-5)


def test_a_moving_mesh_and_shuffled_steps_are_refused():
    write()
    with h5py.File("in.vtkhdf", "a") as file:
        file["VTKHDF/Points"].resize(3 * len(FLAT), axis=0)
        file["VTKHDF/Points"][:, :2] = np.tile(FLAT, (3, 1))
        file["VTKHDF/Steps/PointOffsets"][:] = len(FLAT) * np.arange(3)
    project("", source="in.vtkhdf")  # A mesh that is only stored again does not move.
    with h5py.File("in.vtkhdf", "a") as file:
        file["VTKHDF/Points"][-1, 0] += 0.01
    assert "the mesh changes between the time steps" in refusal("in.vtkhdf")
    write()
    with h5py.File("in.vtkhdf", "a") as file:
        file["VTKHDF/Steps/PointDataOffsets/U"][:3] = len(FLAT) * np.array([0, 2, 1])
    assert "3 time steps of one size in order" in refusal("in.vtkhdf")


def test_the_names_and_kinds_of_sides_are_honoured_or_refused():
    write()
    with h5py.File("in.vtkhdf", "a") as file:
        for name, nodes, kind in (
            ("inlet", np.r_[0:6], "porous"),
            ("floor", np.r_[0:36:6], "wall"),
        ):
            file[f"VTKHDF/PointData/side:{name}"] = np.isin(np.r_[0:36], nodes).astype(np.uint8)
            file[f"VTKHDF/FieldData/side:{name}"] = np.c_[[2] * 5, nodes[:-1], nodes[1:]].ravel()
            file[f"VTKHDF/FieldData/side:{name}"].attrs["kind"] = kind
    assert "side 'inlet' is of the type 'porous'" in refusal("in.vtkhdf")
    save(u=U[0])
    project("--field u --mesh in.vtkhdf --bc inlet=open")
    on_floor = FLAT[:, 1] == 0
    assert_close(load()[on_floor, 1], np.zeros(6), 1e-7)
    for sides in "open", "x-=open,y-=open", "inlet=open,floor=open":
        project(f"--field u --mesh in.vtkhdf --bc {sides}")
        assert np.abs(load()[on_floor, 1]).max() > 0.01
    with h5py.File("in.vtkhdf", "a") as file:
        file["VTKHDF/FieldData/side:floor"][1] = 7
    assert "'side:floor' do not fit" in refusal("in.vtkhdf --bc open")
