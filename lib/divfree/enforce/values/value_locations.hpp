#pragma once

#include <cmath>
#include <vector>

#include "divfree/enforce/values/symmetry_group.hpp"
#include "divfree/geometry/geometry.hpp"

namespace divfree {

/// Where the values of a field of any number of components sit, on a grid or a mesh.
class ValueLocations {
public:
  /// `is_vector` says that the components point along the axes. On faces they must.
  ValueLocations(const Geometry& geometry, int components, bool is_vector);

  [[nodiscard]] const Comm& comm() const { return comm_; }
  /// On a mesh, the grid has no axes.
  [[nodiscard]] const Grid& grid() const { return grid_; }
  [[nodiscard]] int components() const { return static_cast<int>(shapes_.size()); }
  [[nodiscard]] const Shape& shape(int c) const { return shapes_[c]; }
  /// Where each of a vector's components points. It is empty for scalars.
  [[nodiscard]] const std::vector<int>& directions() const { return directions_; }
  /// The row-major positions of this rank's values of a component.
  [[nodiscard]] Range own(int c) const;
  /// Where one of this rank's values is, given its row-major position.
  [[nodiscard]] Point point(int c, Index position) const;
  /// The middle and the lengths of the bounding box. Along a periodic axis it spans a whole period.
  [[nodiscard]] const Point& middle() const { return middle_; }
  [[nodiscard]] const Point& extent() const { return extent_; }

private:
  void place_on_grid(int components, bool is_vector);
  void place_on_mesh(const MeshDomain& mesh, int components, bool is_vector);

  Comm comm_;
  Grid grid_;
  std::vector<Shape> shapes_;
  std::vector<int> directions_;
  std::vector<std::vector<std::vector<double>>> lines_;  ///< Coordinates, by component and axis.
  std::vector<Point> mesh_points_;
  Index first_mesh_point_ = 0;
  Point middle_{}, extent_{};
};

/// The largest departure from a condition, and where it is.
struct Departure {
  double value = 0;
  Point place{};

  /// Keeps a difference if it is the largest so far, and only then asks `where` for its place. NaN,
  /// which marks values that do not count, is passed over.
  template <class Place>
  void include(double difference, const Place& where) {
    if (std::abs(difference) > value) *this = {std::abs(difference), where()};
  }
  /// Includes every rank's `local`. Collective.
  void merge(const Comm& comm, const Departure& local);
};

/// Evaluates a formula. It is not collective.
/// @throws Error, naming the option that gave the formula, if the value is not finite.
double finite_value(const Formula& formula, int component, const Point& point, const char* option);

}  // namespace divfree
