#include "divfree/io/vtk/polyline.hpp"

#include <vtkCellArray.h>
#include <vtkNew.h>
#include <vtkPointData.h>
#include <vtkPoints.h>
#include <vtkPolyData.h>
#include <vtkXMLPolyDataWriter.h>

#include "divfree/io/vtk/files.hpp"

namespace divfree {

void write_polyline(const std::filesystem::path& stem, std::span<const Point> points,
                    std::span<const LineArray> arrays) {
  const Index size = std::ssize(points);
  const vtkNew<vtkPoints> places;
  places->SetDataTypeToDouble();
  const vtkNew<vtkCellArray> lines;
  lines->InsertNextCell(static_cast<int>(size));
  for (const Point& point : points) lines->InsertCellPoint(places->InsertNextPoint(point.data()));
  const vtkNew<vtkPolyData> data;
  data->SetPoints(places);
  data->SetLines(lines);
  for (const auto& [name, scalars, vectors] : arrays) {
    vtkDataArray* array =
        add_array(*data->GetPointData(), name, vectors.empty() ? 1 : 3, size, false);
    for (Index i = 0; i < size; ++i)
      array->SetTuple(i, vectors.empty() ? &scalars[i] : vectors[i].data());
  }
  const vtkNew<vtkXMLPolyDataWriter> writer;
  write_piece(*writer, *data, stem.string() + ".vtp");
}

}  // namespace divfree
