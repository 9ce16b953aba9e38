#pragma once

// Internal: the steps of `resolve`.

#include "divfree/geometry/resolve.hpp"

namespace divfree::resolving {

/// Coordinates that were given point by point.
struct PointSet {
  int dimension = 0;
  std::vector<Point> points;
  NumberType type = NumberType::float64;
  /// The extents of their index axes, slowest first; empty if the points are only a list.
  std::vector<Index> shape;
};

/// The spec's `points`, or its `coords` if those have a value for each point; otherwise nothing.
[[nodiscard]] std::optional<PointSet> find_points(const GeometrySpec& spec,
                                                  const FieldShape& field);

/// The coordinates along one index axis of points that form a rectilinear grid.
struct GridLine {
  int direction;
  NumberArray coordinates;
};

/// One line for each index axis, or none if the points are no rectilinear grid in row-major order.
[[nodiscard]] std::vector<GridLine> find_grid_lines(const PointSet& set);

/// Decides whether the components are a vector, and checks their number. The geometry's dimension
/// must be known. They stay in x, y, z order.
void settle_components(Resolution& result, const FieldShape& field);

/// An axis from coordinates of its points or cell edges, in rising or falling order. It is uniform
/// if they are so but for their rounding.
[[nodiscard]] Axis axis_from_coordinates(char letter, Index points, bool may_be_edges,
                                         NumberArray coordinates, bool& is_descending);

/// `lines`, if there are any, take the place of the spec's spacing and coords.
[[nodiscard]] Resolution resolve_grid(const GeometrySpec& spec, FieldShape field,
                                      const std::vector<GridLine>& lines);
/// Gives a grid's axes their sides and their end points.
void resolve_sides(Resolution& result, const GeometrySpec& spec);

[[nodiscard]] Resolution resolve_mesh(const GeometrySpec& spec, const FieldShape& field,
                                      std::optional<PointSet> set, MeshCache& cache);

/// Who said where the points are.
[[nodiscard]] std::string credit_for_points(const GeometrySpec& spec);

}  // namespace divfree::resolving
