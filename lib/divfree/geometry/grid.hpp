#pragma once

#include <array>
#include <memory>
#include <string_view>
#include <vector>

#include "divfree/arrays/field.hpp"
#include "divfree/geometry/axis.hpp"
#include "divfree/geometry/metric.hpp"

namespace divfree {

enum class Location { nodes, centres, faces };
[[nodiscard]] std::string_view name(Location location);
[[nodiscard]] Location parse_location(std::string_view text);

/// The coordinates x, y and z. The coordinate along a direction that the domain lacks is 0.
using Point = std::array<double, 3>;

/// Areas or volumes of cells, which take the place of their widths along the axes that they span.
struct CellSizes {
  /// It is 1 along the other axes.
  Shape shape{1, 1, 1};
  /// In row-major order; null if there are none.
  std::shared_ptr<const std::vector<double>> values;

  [[nodiscard]] bool spans(int axis) const { return shape.at(axis) > 1; }
  [[nodiscard]] double at(const Shape& cell) const {
    Index place = 0;
    for (int a = 0; a < 3; ++a) place = place * shape.at(a) + (spans(a) ? cell.at(a) : 0);
    return (*values)[place];
  }
  bool operator==(const CellSizes& other) const {
    return shape == other.shape && (values == other.values || *values == *other.values);
  }
};

/// A rectilinear grid. Its axes are in memory order, the last fastest, whichever of x, y and z
/// they are; component a of a vector field points along axis a.
struct Grid {
  Location location = Location::nodes;
  std::vector<Axis> axes;
  /// A factor on all volumes and fluxes, such as the depth of a slice.
  double thickness = 1;
  /// Only totals use these, so a grid for any other work has none.
  CellSizes sizes;
  Metric metric;

  [[nodiscard]] int dimension() const { return static_cast<int>(axes.size()); }
  /// Whether the metric varies along this axis, which is then the radius or the latitude.
  [[nodiscard]] bool is_curved_along(int axis) const {
    return axes[axis].direction() == metric.curved_direction;
  }
  /// The index of that axis, or −1 if there is none.
  [[nodiscard]] int curved_axis() const;
  /// Each point's factor of its true volume: its width, which along the curved axis is weighted by
  /// the metric. With `on_nodes`, the cells of the end points stop at those points.
  [[nodiscard]] std::vector<double> volume_factors(int axis, bool on_nodes) const;
  /// The shape of a scalar field, which has a value on each node or else in each cell.
  [[nodiscard]] Shape shape() const;
  [[nodiscard]] Shape component_shape(int component) const;
  [[nodiscard]] std::vector<Shape> component_shapes() const;
  /// Where a component's values sit along an axis.
  [[nodiscard]] std::vector<double> positions(int component, int axis) const;
  /// Where the low (0) or high (1) side of an axis is.
  [[nodiscard]] double side_position(int axis, int end) const;
  /// The indices of the axes in x, y, z order.
  [[nodiscard]] std::vector<int> xyz_order() const;

  /// @throws Error if the sides, the end points and the location contradict each other.
  void validate() const;

  bool operator==(const Grid&) const = default;
};

}  // namespace divfree
