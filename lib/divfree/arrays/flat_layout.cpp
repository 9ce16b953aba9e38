#include "divfree/arrays/flat_layout.hpp"

#include <algorithm>

namespace divfree {

FlatLayout::FlatLayout(Comm comm, std::vector<Shape> shapes)
    : comm_(std::move(comm)), shapes_(std::move(shapes)), starts_{0} {
  for (int rank = 0; rank < comm_.size(); ++rank) {
    for (const Shape& shape : shapes_) {
      const Range planes = even_share(shape[0], comm_.size(), rank);
      shifts_.push_back(starts_.back() - planes.begin * shape[1] * shape[2]);
      starts_.push_back(starts_.back() + planes.size() * shape[1] * shape[2]);
    }
  }
}

Range FlatLayout::positions(int component) const {
  const Shape& shape = shapes_[component];
  const Range planes = even_share(shape[0], comm_.size(), comm_.rank());
  return {planes.begin * shape[1] * shape[2], planes.end * shape[1] * shape[2]};
}

Index FlatLayout::number(int component, Index position) const {
  const Shape& shape = shapes_[component];
  const int rank =
      comm_.size() == 1 ? 0 : even_owner(shape[0], comm_.size(), position / (shape[1] * shape[2]));
  return position + shifts_[rank * shapes_.size() + component];
}

std::pair<int, Index> FlatLayout::locate(Index number) const {
  const auto part =
      static_cast<int>(std::ranges::upper_bound(starts_, number) - starts_.begin()) - 1;
  return {part % components(), number - shifts_[part]};
}

Field FlatLayout::make_field() const {
  Field field;
  for (const Shape& shape : shapes_) field.emplace_back(comm_, shape);
  return field;
}

}  // namespace divfree
