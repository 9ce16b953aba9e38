"""Reads exports back with VTK's own readers."""

import itertools
from pathlib import Path
from xml.etree import ElementTree

from vtkmodules import vtkIOXML
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkFiltersCore import vtkCellCenters
from vtkmodules.vtkIOHDF import vtkHDFReader

READERS = {
    ".vtu": vtkIOXML.vtkXMLUnstructuredGridReader,
    ".pvtu": vtkIOXML.vtkXMLPUnstructuredGridReader,
    ".vts": vtkIOXML.vtkXMLStructuredGridReader,
    ".pvts": vtkIOXML.vtkXMLPStructuredGridReader,
    ".vtr": vtkIOXML.vtkXMLRectilinearGridReader,
    ".pvtr": vtkIOXML.vtkXMLPRectilinearGridReader,
}


def read_file(file):
    reader = READERS[Path(file).suffix]()
    reader.SetFileName(str(file))
    reader.Update()
    assert reader.GetOutput().GetNumberOfPoints() > 0
    return reader.GetOutput()


def read_series(path):
    """Maps each time of a .pvd file to its data set."""
    return {
        float(entry.get("timestep")): read_file(Path(path).parent / entry.get("file"))
        for entry in ElementTree.parse(path).iter("DataSet")
    }


def read_vtkhdf(path):
    """The same for a VTKHDF file. Without steps, its time is 0."""
    series = {}
    for step in itertools.count():
        reader = vtkHDFReader()
        reader.SetFileName(str(path))
        reader.UpdateInformation()
        if step == max(reader.GetNumberOfSteps(), 1):
            return series
        reader.SetStep(step)
        reader.Update()
        series[reader.GetTimeValue()] = reader.GetOutput()


def values_and_positions(data, name):
    if data.GetPointData().HasArray(name):
        points = data.GetPoints()
        return vtk_to_numpy(data.GetPointData().GetArray(name)), vtk_to_numpy(points.GetData())
    centres = vtkCellCenters()
    centres.SetInputData(data)
    centres.Update()
    return values_and_positions(centres.GetOutput(), name)
