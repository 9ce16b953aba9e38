"""Reads exports back with VTK's own readers."""

from pathlib import Path
from xml.etree import ElementTree

from vtkmodules import vtkIOXML
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkFiltersCore import vtkCellCenters

READERS = {
    ".vtu": vtkIOXML.vtkXMLUnstructuredGridReader,
    ".pvtu": vtkIOXML.vtkXMLPUnstructuredGridReader,
    ".vtr": vtkIOXML.vtkXMLRectilinearGridReader,
    ".pvtr": vtkIOXML.vtkXMLPRectilinearGridReader,
}


def read_series(path):
    """Maps each time of a .pvd file to its data set."""
    series = {}
    for entry in ElementTree.parse(path).iter("DataSet"):
        file = Path(path).parent / entry.get("file")
        reader = READERS[file.suffix]()
        reader.SetFileName(str(file))
        reader.Update()
        assert reader.GetOutput().GetNumberOfPoints() > 0
        series[float(entry.get("timestep"))] = reader.GetOutput()
    return series


def values_and_positions(data, name):
    if data.GetPointData().HasArray(name):
        points = data.GetPoints()
        return vtk_to_numpy(data.GetPointData().GetArray(name)), vtk_to_numpy(points.GetData())
    centres = vtkCellCenters()
    centres.SetInputData(data)
    centres.Update()
    return values_and_positions(centres.GetOutput(), name)
