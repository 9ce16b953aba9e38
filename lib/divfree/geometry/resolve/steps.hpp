#pragma once

// Internal: the steps of `resolve`.

#include <algorithm>

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"
#include "divfree/geometry/resolve.hpp"

namespace divfree::resolving {

/// The value of the first of the keys that is present.
template <class Value>
std::optional<Value> look_up(const std::map<std::string, Value>& entries,
                             std::initializer_list<std::string> keys) {
  for (const std::string& key : keys) {
    if (const auto found = entries.find(key); found != entries.end()) return found->second;
  }
  return std::nullopt;
}

template <class Value>
void require_known_keys(const std::map<std::string, Value>& entries, const Option& option,
                        const std::vector<std::string>& known) {
  for (const auto& [key, value] : entries) {
    if (key.empty() || std::ranges::count(known, key) > 0) continue;
    refuse("{} names '{}', which this grid does not have. Use: {}", option, key,
           fmt::join(known, ", "));
  }
}

/// Coordinates that were given point by point.
struct PointSet {
  int dimension = 0;
  std::vector<Point> points;
  NumberType type = NumberType::float64;
  /// The extents of their index axes, slowest first; empty if the points are only a list.
  std::vector<Index> shape;
  /// What each coordinate has been multiplied by since it was stored.
  Point factors{1, 1, 1};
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

/// The equally spaced values that some rising coordinates are the rounding of, if there are any.
[[nodiscard]] std::optional<std::vector<double>> unrounded_line(const NumberArray& coordinates);
/// Moves nodes that lie on equally spaced planes, but for their rounding, onto those planes.
void unround_lattice(std::vector<Point>& points);

/// The halo of an axis with so many stored nodes or cells.
[[nodiscard]] HaloAxis choose_halo(const GeometrySpec& spec, char letter, Index points,
                                   bool has_inner_faces);
/// Checks the crop against the finished grid, and reports it.
void state_halo(Resolution& result, const GeometrySpec& spec);
/// Takes the halo off the coordinates along an axis, if they include it.
void crop_coordinates(NumberArray& coordinates, const HaloAxis& halo);

/// Puts the edges of a staggered grid's cells at the faces' own coordinates, and notes which faces
/// those are. `centres` has the coordinates that each axis was made from, if there were any.
void place_faces(Resolution& result, const GeometrySpec& spec,
                 const std::vector<NumberArray>& centres);
/// Says which face is stored along the `lone_axes`, where each cell stores one.
void choose_faces(Resolution& result, const GeometrySpec& spec, const std::string& lone_axes);

/// Where the values sit, if the coordinates have bounds: on nodes if every axis ends in half cells.
[[nodiscard]] std::optional<Location> location_by_bounds(const GeometrySpec& spec);
/// Gives the axes the cells that are stated. `coordinates` are those that they were made from.
void use_bounds(Resolution& result, const GeometrySpec& spec,
                const std::vector<NumberArray>& coordinates);
/// Gives a finished grid the stated sizes of its cells, as `latest` if they are the same.
/// @throws Error if they contradict its widths, and the work needs more than totals.
void use_measure(Resolution& result, const GeometrySpec& spec, CellSizes& latest);
/// For points that are no grid.
void require_no_stated_cells(const GeometrySpec& spec);

/// The place of stored axis `a` in a list that is in x, y, z order.
[[nodiscard]] inline std::size_t xyz_place(const std::string& space, std::size_t a) {
  return std::ranges::count_if(space, [&](char letter) { return letter < space[a]; });
}

/// `lines`, if there are any, take the place of the spec's spacing and coords.
[[nodiscard]] Resolution resolve_grid(const GeometrySpec& spec, FieldShape field,
                                      const std::vector<GridLine>& lines);
/// The metric of a domain that has these axes, such as "xy", and starts at the point `lowest`.
[[nodiscard]] Metric choose_metric(const GeometrySpec& spec, const std::string& letters,
                                   const Point& lowest);
/// Finds whether the radius of an axisymmetric grid starts on the axis, which may also show where
/// the values sit. Does nothing to any other grid.
/// @throws Error if the radius is negative, or may or may not start on the axis.
void find_symmetry_axis(Resolution& result, const GeometrySpec& spec);
/// Gives a mesh its metric.
void use_metric(Mesh& mesh, const GeometrySpec& spec);
/// Reports a metric that is curved, or that somebody has named.
void state_metric(Resolution& result, const GeometrySpec& spec);
/// Finds the bands and the poles of a grid on a sphere. Returns the spec with what follows from
/// them: the sides, the end point of the longitude, and the surface of obstacles.
[[nodiscard]] GeometrySpec fit_to_sphere(Resolution& result, GeometrySpec spec);
/// Gives a grid's axes their sides and their end points.
void resolve_sides(Resolution& result, const GeometrySpec& spec);

[[nodiscard]] Resolution resolve_mesh(const GeometrySpec& spec, const FieldShape& field,
                                      std::optional<PointSet> set, MeshCache& cache);

/// Who said where the points are.
[[nodiscard]] std::string credit_for_points(const GeometrySpec& spec);

}  // namespace divfree::resolving
