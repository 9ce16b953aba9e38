#include "divfree/io/stored_field.hpp"

#include <utility>

#include <fmt/ranges.h>

#include "divfree/geometry/node_columns.hpp"

namespace divfree {

Index StoredArray::extent(char axis) const {
  Index product = 1;
  for (std::size_t a = 0; a < axes.size(); ++a) product *= axes[a] == axis ? shape[a] : 1;
  return product;
}

Index StoredArray::chunk_extent(char axis) const {
  const std::size_t at = axes.rfind(axis);
  return at == std::string::npos || chunk.empty() ? 1 : chunk[at];
}

std::vector<Index> StoredArray::sample_shape() const {
  std::vector<Index> extents;
  for (std::size_t a = 0; a < axes.size(); ++a) {
    if (axes[a] == 'n') extents.push_back(shape[a]);
  }
  return extents;
}

std::vector<Index> StoredArray::sample_strides() const {
  if (!borrowed_strides.empty()) return borrowed_strides;
  std::vector<Index> strides = sample_shape();
  Index product = 1;
  for (std::size_t k = strides.size(); k-- > 0;) product *= std::exchange(strides[k], product);
  return strides;
}

std::vector<Range> StoredArray::box_of_samples(Range samples) const {
  const std::vector<Index> strides = sample_strides();
  auto stride = strides.begin();
  std::vector<Range> box;
  for (std::size_t a = 0; a < axes.size(); ++a) {
    box.push_back({0, shape[a]});
    if (axes[a] != 'n') continue;
    box.back() = {samples.begin / *stride % shape[a], (samples.end - 1) / *stride % shape[a] + 1};
    ++stride;
  }
  return box;
}

std::string StoredArray::label() const {
  return fmt::format("{} ({})", path, fmt::join(shape, ", "));
}

Shape StoredField::shape(std::size_t component) const {
  if (unflattened) return *unflattened;
  Shape result{1, 1, 1};
  for (std::size_t a = 0; a < space.size(); ++a) {
    result.at(a) = arrays[components[component].array].extent(space[a]);
  }
  return result;
}

Shape StoredField::shape_in_memory(std::size_t component) const {
  return columns ? columns->shape() : halo.inside(shape(component));
}

double StoredField::points() const {
  double product = 1;
  for (const Index extent : shape(0)) product *= static_cast<double>(extent);
  return product;
}

double StoredField::precision() const {
  return divfree::precision(std::ranges::min(arrays, {}, &StoredArray::type).type);
}

Scaling StoredField::scaling(std::size_t component) const {
  return components[component].scaling.after(arrays[components[component].array].packing);
}

Field StoredField::make_field(const Comm& comm) const {
  Field field;
  for (std::size_t c = 0; c < components.size(); ++c) field.emplace_back(comm, shape_in_memory(c));
  return field;
}

Field StoredField::make_stored_field(const Comm& comm) const {
  Field field;
  for (std::size_t c = 0; c < components.size(); ++c) field.emplace_back(comm, shape(c));
  return field;
}

}  // namespace divfree
