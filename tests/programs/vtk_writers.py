"""Writes and reads unstructured grids with VTK itself."""

from pathlib import Path

import numpy as np
from vtkmodules import vtkIOXML
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkPoints, vtkStringArray
from vtkmodules.vtkCommonDataModel import vtkUnstructuredGrid
from vtkmodules.vtkFiltersCore import vtkExtractCells

LINE, TRIANGLE = 3, 5


def padded(values):
    return np.c_[values, np.zeros((len(values), 3 - values.shape[1]), values.dtype)]


def attach(data, **arrays):
    for name, values in arrays.items():
        if isinstance(values, str):
            array = vtkStringArray()
            array.InsertNextValue(values)
        else:
            array = numpy_to_vtk(np.ascontiguousarray(values), deep=True)
        array.SetName(name)
        data.AddArray(array)


def grid(points, cells, on_points=None, on_cells=None, **fields):
    """A grid of lines and triangles."""
    result = vtkUnstructuredGrid()
    result.SetPoints(vtkPoints())
    result.GetPoints().SetData(numpy_to_vtk(padded(points), deep=True))
    for cell in cells:
        result.InsertNextCell(LINE if len(cell) == 2 else TRIANGLE, len(cell), list(cell))
    attach(result.GetPointData(), **(on_points or {}))
    attach(result.GetCellData(), **(on_cells or {}))
    attach(result.GetFieldData(), **fields)
    return result


def write(path, data, *settings):
    """Each setting is a method of VTK's writer."""
    Path(path).parent.mkdir(exist_ok=True)
    writer = vtkIOXML.vtkXMLUnstructuredGridWriter()
    writer.SetFileName(str(path))
    writer.SetInputData(data)
    for setting in settings:
        getattr(writer, setting)()
    assert writer.Write() == 1


def extract(data, cells):
    part = vtkExtractCells()
    part.SetInputData(data)
    part.SetCellIds(list(cells), len(cells))
    part.Update()
    return part.GetOutput()


def write_pieces(path, pieces):
    """A .pvtu file, with its pieces beside it."""
    path = Path(path)
    first = pieces[0]
    text = '<VTKFile type="PUnstructuredGrid"><PUnstructuredGrid GhostLevel="0">'
    for tag, data in [("PPointData", first.GetPointData()), ("PCellData", first.GetCellData())]:
        text += f"<{tag}>"
        for name, values in arrays(data).items():
            kind = values.dtype.name.capitalize().replace("Ui", "UI")
            width = values[0].size
            text += f'<PDataArray type="{kind}" Name="{name}" NumberOfComponents="{width}"/>'
        text += f"</{tag}>"
    text += '<PPoints><PDataArray type="Float64" NumberOfComponents="3"/></PPoints>'
    for k, piece in enumerate(pieces):
        write(path.with_name(f"{path.stem}_{k}.vtu"), piece)
        text += f'<Piece Source="{path.stem}_{k}.vtu"/>'
    path.write_text(text + "</PUnstructuredGrid></VTKFile>")


def write_series(path, files):
    """`files` has pairs of a time and a file."""
    entries = "".join(f'<DataSet timestep="{t}" part="0" file="{file}"/>' for t, file in files)
    Path(path).write_text(
        f'<VTKFile type="Collection"><Collection>{entries}</Collection></VTKFile>'
    )


def read(path):
    is_list = Path(path).suffix == ".pvtu"
    reader = getattr(vtkIOXML, f"vtkXML{'P' * is_list}UnstructuredGridReader")()
    complaints = []
    reader.AddObserver("ErrorEvent", lambda *event: complaints.append(event))
    reader.SetFileName(str(path))
    reader.Update()
    assert not complaints and reader.GetOutput().GetNumberOfCells() > 0
    return reader.GetOutput()


def arrays(data):
    """The arrays of numbers in the data of points, of cells, or of the field."""
    found = (data.GetArray(k) for k in range(data.GetNumberOfArrays()))
    return {array.GetName(): vtk_to_numpy(array).copy() for array in found if array}


def on_points(path):
    return arrays(read(path).GetPointData())


def on_cells(path):
    return arrays(read(path).GetCellData())
