#include "divfree/io/halo_transfer.hpp"

#include <cmath>
#include <numeric>

namespace divfree {
namespace {

Stencil removal(const HaloAxis& axis, Index extent) {
  const Range kept = axis.kept(extent);
  std::vector<Index> picked(kept.size());
  std::iota(picked.begin(), picked.end(), kept.begin);
  return Stencil::selection(picked, extent);
}

Stencil addition(const HaloAxis& axis, Index extent) {
  std::vector<Stencil::Entry> entries;
  entries.reserve(extent);
  for (const Index source : axis.sources(extent)) {
    entries.push_back(
        {std::ssize(entries), std::max<Index>(source, 0), source < 0 ? std::nan("") : 1});
  }
  return {extent, axis.kept(extent).size(), std::move(entries)};
}

std::vector<TensorProduct> transfers(const Comm& comm, const StoredField& field,
                                     Stencil (*along)(const HaloAxis&, Index)) {
  std::vector<TensorProduct> maps;
  for (std::size_t c = 0; field.halo && c < field.components.size(); ++c) {
    std::vector<Stencil> factors;
    factors.reserve(field.space.size());
    for (std::size_t a = 0; a < field.space.size(); ++a)
      factors.push_back(along(field.halo.axes.at(a), field.shape(c).at(a)));
    maps.emplace_back(comm, std::move(factors));
  }
  return maps;
}

}  // namespace

std::vector<TensorProduct> halo_removals(const Comm& comm, const StoredField& field) {
  return transfers(comm, field, removal);
}

std::vector<TensorProduct> halo_additions(const Comm& comm, const StoredField& field) {
  return transfers(comm, field, addition);
}

}  // namespace divfree
