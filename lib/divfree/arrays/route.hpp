#pragma once

#include <vector>

#include "divfree/arrays/field.hpp"
#include "divfree/arrays/sparse_matrix.hpp"
#include "divfree/base/exchange.hpp"

namespace divfree {

/// Takes things that are worked out in any order, and on any rank, to their places in the slabs of
/// an array. It is the opposite of a Gather. Every function is collective.
class Route {
public:
  /// For things that are in their places already, on one rank.
  Route() = default;
  /// `positions` has a row-major index into the whole array for each of this rank's things, or −1
  /// for one that is dropped. All ranks together must give each position once.
  Route(Comm comm, const Shape& shape, const std::vector<Index>& positions);

  template <class Item>
  [[nodiscard]] std::vector<Item> operator()(std::vector<Item> items) const {
    if (sent_.empty()) return items;
    Parcels<Item> parcels(sent_.size());
    for (std::size_t rank = 0; rank < sent_.size(); ++rank) {
      parcels[rank].reserve(sent_[rank].size());
      for (const Index k : sent_[rank]) parcels[rank].push_back(items[k]);
    }
    parcels = swap_parcels(comm_, std::move(parcels));
    items.resize(size_);
    for (std::size_t rank = 0; rank < places_.size(); ++rank) {
      for (std::size_t k = 0; k < places_[rank].size(); ++k)
        items[places_[rank][k]] = parcels[rank][k];
    }
    return items;
  }

  /// Each thing is a row.
  [[nodiscard]] SparseRows operator()(SparseRows rows) const;

private:
  Comm comm_ = Comm::self();
  Index size_ = 0;         ///< That of this rank's slab.
  Parcels<Index> sent_;    ///< Which of this rank's things go to each rank.
  Parcels<Index> places_;  ///< Where in the slab those from each rank belong.
};

/// Sends each pair of positions in an array to the rank whose slab has the first. Collective.
[[nodiscard]] std::vector<std::pair<Index, Index>> to_slabs_of_first(
    const Comm& comm, const Shape& shape, std::vector<std::pair<Index, Index>> pairs);

}  // namespace divfree
