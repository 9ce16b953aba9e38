#include <vtkCellArray.h>
#include <vtkCellData.h>
#include <vtkDataArrayRange.h>
#include <vtkNew.h>
#include <vtkPointData.h>
#include <vtkUnsignedCharArray.h>
#include <vtkUnstructuredGrid.h>
#include <vtkXMLUnstructuredGridReader.h>

#include "divfree/base/error.hpp"
#include "divfree/io/mesh/mesh_formats.hpp"

namespace divfree {
namespace {

std::vector<double> values_of(vtkDataArray* array) {
  const auto values = vtk::DataArrayValueRange(array);
  return {values.cbegin(), values.cend()};
}

}  // namespace

void read_vtu(const std::filesystem::path& path, const std::string& tag_array,
              MeshBuilder& builder) {
  vtkObject::GlobalWarningDisplayOff();
  const vtkNew<vtkXMLUnstructuredGridReader> reader;
  reader->SetFileName(path.c_str());
  reader->Update();
  vtkUnstructuredGrid* grid = reader->GetOutput();
  // With its warnings turned off, VTK shows a fault only by an empty result.
  if (grid == nullptr || grid->GetPoints() == nullptr || grid->GetNumberOfCells() == 0) {
    refuse(
        "VTK finds no unstructured grid with cells. The file may be damaged; copy or save it "
        "again");
  }
  vtkDataArray* points = grid->GetPoints()->GetData();
  builder.add_points(values_of(points), points->GetNumberOfComponents());
  vtkCellArray* cells = grid->GetCells();
  add_vtk_cells(values_of(grid->GetCellTypesArray()), values_of(cells->GetOffsetsArray()),
                values_of(cells->GetConnectivityArray()), 0, builder);

  builder.tag_from_arrays(tag_array, [&](Centre centre, const std::string& name) {
    vtkDataArray* array = centre == Centre::node ? grid->GetPointData()->GetArray(name.c_str())
                                                 : grid->GetCellData()->GetArray(name.c_str());
    return array == nullptr ? std::nullopt : std::optional(values_of(array));
  });
}

}  // namespace divfree
