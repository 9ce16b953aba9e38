#include "divfree/io/vtk/globe.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include <vtkDataArray.h>
#include <vtkNew.h>
#include <vtkPoints.h>
#include <vtkStructuredGrid.h>

#include "divfree/geometry/metric.hpp"

namespace divfree {
namespace {

struct Angle {
  explicit Angle(double degrees)
      : cos(std::abs(degrees) == 90 ? 0 : std::cos(degrees * degree)),
        sin(std::sin(degrees * degree)) {}
  double cos, sin;
};

/// Calls work(number, longitude, latitude) for each point.
template <class Work>
void for_each_point(const GlobePatch& patch, const Work& work) {
  const std::vector<Angle> longitudes(patch.longitudes.begin(), patch.longitudes.end());
  vtkIdType number = 0;
  for (const double degrees : patch.latitudes) {
    // The edge of a row of cells may lie beyond a pole.
    const Angle latitude(std::clamp(degrees, -90.0, 90.0));
    for (const Angle& longitude : longitudes) work(number++, longitude, latitude);
  }
}

}  // namespace

void set_points(vtkStructuredGrid& piece, const GlobePatch& patch, double radius) {
  const vtkNew<vtkPoints> points;
  points->SetDataTypeToDouble();
  points->SetNumberOfPoints(std::ssize(patch.longitudes) * std::ssize(patch.latitudes));
  points->GetData()->SetName("Points");
  for_each_point(patch, [&](vtkIdType k, const Angle& lon, const Angle& lat) {
    points->SetPoint(k, radius * lat.cos * lon.cos, radius * lat.cos * lon.sin, radius * lat.sin);
  });
  piece.SetPoints(points);
}

void turn_into_space(vtkDataArray& vectors, const GlobePatch& patch) {
  for_each_point(patch, [&](vtkIdType k, const Angle& lon, const Angle& lat) {
    const double east = vectors.GetComponent(k, 0);
    const double north = vectors.GetComponent(k, 1);
    vectors.SetTuple3(k, -east * lon.sin - north * lat.sin * lon.cos,
                      east * lon.cos - north * lat.sin * lon.sin, north * lat.cos);
  });
}

}  // namespace divfree
