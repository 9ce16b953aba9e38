#pragma once

// Internal: the steps by which a FieldSpec is filled.

#include "divfree/io/field_spec.hpp"

namespace divfree {

/// Coordinates that were given point by point.
struct PointSet {
  int dimension = 0;
  std::vector<Point> points;
  NumberType type = NumberType::float64;
  /// The extents of their index axes, slowest first; empty if the points are only a list.
  std::vector<Index> shape;
  std::vector<SmallArray> sources;
};

/// Drops axes of extent 1, and leading ones along which the array only repeats itself.
void keep_last_axes(SmallArray& array, std::size_t axes, std::string_view option);

/// Reads --points, or --coords if it has a value for each point. Nothing for other options.
[[nodiscard]] std::optional<PointSet> read_points(const FieldSpec& spec,
                                                  const ReadOptions& options);

/// The coordinates along one index axis of points that form a rectilinear grid.
struct GridLine {
  int direction;
  SmallArray coordinates;
};
/// One line for each index axis, or none if the points are no rectilinear grid in row-major order.
[[nodiscard]] std::vector<GridLine> find_grid_lines(const PointSet& set);

/// @throws Error unless the array has an axis for each letter, and values.
void assign_axes(StoredArray& array, const std::string& axes);
/// The selected channels of all the arrays, in the order given.
[[nodiscard]] StoredField gather_components(const std::vector<NamedArray>& named,
                                            const std::string& space, std::string_view option);
void require_components(const StoredField& field, int wanted, std::string_view option);

/// Takes a component out of a field, and returns it as a field of its own.
StoredField take_component(StoredField& field, std::size_t place);

/// Checks the number of components, and scales them. They stay in x, y, z order.
void settle_components(FieldSpec& spec, const ReadOptions& options, int dimension);
/// From x, y, z order to the order of the stored axes.
void align_components(StoredField& field);

/// `lines`, if there are any, take the place of --spacing and --coords.
void describe_grid(FieldSpec& spec, const ReadOptions& options, const std::vector<GridLine>& lines);
void describe_mesh(FieldSpec& spec, const ReadOptions& options,
                   const std::shared_ptr<MeshCache>& cache);

}  // namespace divfree
