#include "array_transfer.hpp"

namespace divfree::python {

ArrayTransfer::ArrayTransfer(const Geometry& geometry)
    : scalar_shape_(geometry.mesh() ? geometry.mesh()->shape : geometry.domain()->grid().shape()) {
  if (!geometry.mesh() || !geometry.mesh()->mesh.extrusion) return;
  const Mesh& mesh = geometry.mesh()->mesh;
  directions_ = mesh.directions;
  node_shape_ = {std::ssize(mesh.extrusion->given.points), 1, 1};
  columns_.emplace(Comm::self(), *mesh.extrusion->columns, node_shape_);
}

Field ArrayTransfer::read(const Inputs& arrays, Frame frame, const std::vector<Shape>& shapes,
                          bool transposed) const {
  Field field;
  for (const Shape& shape : shapes) {
    const Input& array = arrays.at(array_of(field.size(), arrays.size()));
    Slab& values = field.emplace_back(Comm::self(), shape);
    if (!holds_columns(array.shape(2), values)) {
      python::read(array, frame, values);
    } else if (transposed) {
      columns_->sum(slab_of(array, frame), values);
    } else {
      columns_->average(slab_of(array, frame), values);
    }
  }
  return field;
}

Slab ArrayTransfer::read(const Input& array, Frame frame) const {
  return std::move(read(Inputs{array}, frame, {scalar_shape_})[0]);
}

void ArrayTransfer::write(const Field& field, Frame frame, const Outputs& arrays,
                          const Inputs& thirds, bool transposed) const {
  for (std::size_t c = 0; c < field.size(); ++c) {
    const Component<double>& array = arrays.at(array_of(c, arrays.size()));
    if (!holds_columns(array.shape(2), field[c])) {
      python::write(field[c], frame, array);
      continue;
    }
    Slab nodes(Comm::self(), node_shape_);
    transposed ? columns_->divide(field[c], nodes) : columns_->repeat(field[c], nodes);
    python::write(nodes, frame, array);
  }
  if (arrays.size() == field.size()) return;
  const Component<double>& third = arrays.at(directions_[2]);
  Slab values(Comm::self(), {static_cast<Index>(third.shape(2)), 1, 1});
  if (!thirds.empty()) python::read(thirds.at(directions_[2]), frame, values);
  python::write(values, frame, third);
}

}  // namespace divfree::python
