#include "array_transfer.hpp"

namespace divfree::python {

ArrayTransfer::ArrayTransfer(const Geometry& geometry)
    : scalar_shape_(geometry.resolved().scalar_shape()), columns_(make_column_transfer(geometry)) {}

Field ArrayTransfer::read(const Inputs& arrays, Frame frame, const std::vector<Shape>& shapes,
                          bool transposed) const {
  Field field;
  for (const Shape& shape : shapes) {
    const Input& array = arrays.at(field.size());
    Slab& values = field.emplace_back(Comm::self(), shape);
    if (!has_columns(spatial_shape(array), values)) {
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
                          const Inputs& originals, bool transposed) const {
  for (std::size_t c = 0; c < field.size(); ++c) {
    const Component<double>& array = arrays.at(c);
    if (!has_columns(spatial_shape(array), field[c])) {
      python::write(field[c], frame, array);
      continue;
    }
    Slab nodes(Comm::self(), spatial_shape(array));
    transposed ? columns_->divide(field[c], nodes) : columns_->repeat(field[c], nodes);
    python::write(nodes, frame, array);
  }
  if (arrays.size() == field.size()) return;
  Slab third(Comm::self(), spatial_shape(arrays.back()));
  if (originals.size() == arrays.size()) python::read(originals.back(), frame, third);
  python::write(third, frame, arrays.back());
}

}  // namespace divfree::python
