#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "divfree/arrays/field.hpp"
#include "divfree/geometry/axis.hpp"

namespace divfree {

enum class Location { nodes, centres, faces };
[[nodiscard]] std::string_view name(Location location);
[[nodiscard]] Location parse_location(std::string_view text);

/// The coordinates x, y and z. The coordinate along a direction that the domain lacks is 0.
using Point = std::array<double, 3>;

/// A rectilinear grid. Its axes are in memory order, the last fastest, whichever of x, y and z
/// they are; component a of a vector field points along axis a.
struct Grid {
  Location location = Location::nodes;
  std::vector<Axis> axes;

  [[nodiscard]] int dimension() const { return static_cast<int>(axes.size()); }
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
