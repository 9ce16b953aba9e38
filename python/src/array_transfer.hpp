#pragma once

#include <optional>
#include <vector>

#include "divfree/geometry/extrusion.hpp"
#include "geometry.hpp"

namespace divfree::python {

/// Moves frames between the user's arrays and the core's fields, which differ in two ways. Where
/// the geometry is one cell thick, the arrays have a value for every node, and the core has one for
/// each column of nodes. And a 2-D vector may have a third component, which comes last.
class ArrayTransfer {
public:
  explicit ArrayTransfer(const Geometry& geometry);

  /// A column takes the mean of its nodes. `transposed` gives the transpose of `write` instead.
  [[nodiscard]] Field read(const Inputs& arrays, Frame frame, const std::vector<Shape>& shapes,
                           bool transposed = false) const;
  /// Reads a scalar at the nodes or cells.
  [[nodiscard]] Slab read(const Input& array, Frame frame = {}) const;
  /// A node takes its column's value. `transposed` gives the transpose of `read` instead. Any third
  /// component is copied from that of `originals`, or is 0 if they have none.
  void write(const Field& field, Frame frame, const Outputs& arrays, const Inputs& originals = {},
             bool transposed = false) const;

  // The same for one array, and a slab that the caller keeps.
  void read_into(const Input& array, Frame frame, Slab& values, bool transposed = false) const;
  void write_from(const Slab& values, Frame frame, const Component<double>& array,
                  bool transposed = false) const;

private:
  /// Whether an array of this shape has a value for each node where a slab has one for each column.
  [[nodiscard]] bool has_columns(const Shape& array_shape, const Slab& values) const {
    return columns_ && array_shape != values.shape();
  }

  Shape scalar_shape_;
  std::optional<ColumnTransfer> columns_;
};

}  // namespace divfree::python
