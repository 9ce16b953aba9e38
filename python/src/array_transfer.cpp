#include "array_transfer.hpp"

namespace divfree::python {

ArrayTransfer::ArrayTransfer(const Geometry& geometry)
    : scalar_shape_(geometry.resolved().scalar_shape()), columns_(make_column_transfer(geometry)) {}

void ArrayTransfer::read_into(const Input& array, Frame frame, Slab& values,
                              bool transposed) const {
  if (!has_columns(spatial_shape(array), values)) {
    python::read(array, frame, values);
  } else if (transposed) {
    columns_->sum(slab_of(array, frame), values);
  } else {
    columns_->average(slab_of(array, frame), values);
  }
}

void ArrayTransfer::write_from(const Slab& values, Frame frame, const Component<double>& array,
                               bool transposed) const {
  if (!has_columns(spatial_shape(array), values)) {
    python::write(values, frame, array);
    return;
  }
  Slab nodes(Comm::self(), spatial_shape(array));
  transposed ? columns_->divide(values, nodes) : columns_->repeat(values, nodes);
  python::write(nodes, frame, array);
}

Field ArrayTransfer::read(const Inputs& arrays, Frame frame, const std::vector<Shape>& shapes,
                          bool transposed) const {
  Field field;
  for (std::size_t c = 0; c < shapes.size(); ++c)
    read_into(arrays.at(c), frame, field.emplace_back(Comm::self(), shapes[c]), transposed);
  return field;
}

Slab ArrayTransfer::read(const Input& array, Frame frame) const {
  return std::move(read(Inputs{array}, frame, {scalar_shape_})[0]);
}

void ArrayTransfer::write(const Field& field, Frame frame, const Outputs& arrays,
                          const Inputs& originals, bool transposed) const {
  for (std::size_t c = 0; c < field.size(); ++c)
    write_from(field[c], frame, arrays.at(c), transposed);
  if (arrays.size() == field.size()) return;
  Slab third(Comm::self(), spatial_shape(arrays.back()));
  if (originals.size() == arrays.size()) python::read(originals.back(), frame, third);
  python::write(third, frame, arrays.back());
}

}  // namespace divfree::python
