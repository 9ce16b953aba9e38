#pragma once

#include "divfree/geometry/extrusion.hpp"
#include "geometry.hpp"

namespace divfree::python {

/// Moves frames between a geometry's arrays and the library's fields. The two differ on a mesh that
/// is one cell thick: arrays have every node of a column, and vectors may have a third component.
class ArrayTransfer {
public:
  explicit ArrayTransfer(const Geometry& geometry);

  /// A column takes the mean of its nodes. `transposed` gives the transpose of `write` instead.
  [[nodiscard]] Field read(const Inputs& arrays, Frame frame, const std::vector<Shape>& shapes,
                           bool transposed = false) const;
  /// A scalar at the nodes or cells.
  [[nodiscard]] Slab read(const Input& array, Frame frame = {}) const;
  /// A node takes its column's value. `transposed` gives the transpose of `read` instead. Any third
  /// component is copied from `thirds`, or without those is 0.
  void write(const Field& field, Frame frame, const Outputs& arrays, const Inputs& thirds = {},
             bool transposed = false) const;

private:
  /// Which of so many arrays holds a component of the library's field.
  [[nodiscard]] int array_of(std::size_t component, std::size_t arrays) const {
    return arrays == 3 ? directions_.at(component) : static_cast<int>(component);
  }
  [[nodiscard]] bool holds_columns(std::size_t array_length, const Slab& values) const {
    return columns_ && static_cast<Index>(array_length) != values.size();
  }

  std::array<int, 3> directions_{0, 1, 2};
  Shape scalar_shape_;
  Shape node_shape_{};
  std::optional<ColumnTransfer> columns_;
};

}  // namespace divfree::python
