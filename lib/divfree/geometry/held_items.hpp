#pragma once

#include <vector>

#include "divfree/arrays/route.hpp"
#include "divfree/base/disjoint_sets.hpp"

namespace divfree {

/// Which of a mesh's nodes, or of its cells, a rank holds. The rank counts them from 0, in the
/// order of their *numbers* in the whole mesh. Each has one *owner* among the ranks that hold it,
/// and only the owner is sure to hold all that lies round it.
class HeldItems {
public:
  /// All of them, on one rank.
  explicit HeldItems(Index total = 0) : total_(total), size_(total) {}
  /// The numbers must rise. Collective.
  HeldItems(Comm comm, Index total, std::vector<Index> numbers, std::vector<int> owners);
  /// These items and then the others, as one list. Collective.
  [[nodiscard]] HeldItems followed_by(const HeldItems& others) const;

  [[nodiscard]] const Comm& comm() const { return comm_; }
  /// How many this rank holds, and how many the whole mesh has.
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index total() const { return total_; }
  [[nodiscard]] Index number(Index item) const { return is_whole() ? item : numbers_[item]; }
  [[nodiscard]] int owner(Index item) const { return is_whole() ? 0 : owners_[item]; }
  [[nodiscard]] bool owns(Index item) const { return owner(item) == comm_.rank(); }
  /// The held items whose numbers are in a range.
  [[nodiscard]] Range within(Range numbers) const;
  /// Turns columns that count the held items into their numbers.
  [[nodiscard]] SparseRows with_numbers(SparseRows rows) const;

  /// Gives each entry the value that the item's owner has for it. Collective.
  template <class Value>
  void update(std::vector<Value>& values) const {
    if (is_whole()) return;
    Parcels<Value> parcels(lent_.size());
    for (std::size_t rank = 0; rank < lent_.size(); ++rank) {
      for (const Index item : lent_[rank]) parcels[rank].push_back(values[item]);
    }
    parcels = swap_parcels(comm_, std::move(parcels));
    for (std::size_t rank = 0; rank < borrowed_.size(); ++rank) {
      for (std::size_t k = 0; k < borrowed_[rank].size(); ++k)
        values[borrowed_[rank][k]] = parcels[rank][k];
    }
  }

  /// The route from the held items to an array with a value for each item of the whole mesh. Each
  /// value comes from the item's owner. Collective.
  [[nodiscard]] Route to_slabs(const Shape& shape) const;

  /// Merges the sets that the ranks have made of their items, with `per_item` members for each.
  /// Returns, for each member, the smallest in its merged set, by the numbers of the whole mesh.
  /// Collective.
  [[nodiscard]] std::vector<Index> merge_sets(DisjointSets sets, Index per_item = 1) const;

private:
  [[nodiscard]] bool is_whole() const { return comm_.size() == 1; }

  Comm comm_ = Comm::self();
  Index total_;
  Index size_;
  std::vector<Index> numbers_;
  std::vector<int> owners_;
  Parcels<Index> borrowed_;  ///< For each other rank, the held items that it owns.
  Parcels<Index> lent_;      ///< For each other rank, the owned items that it holds too.
};

}  // namespace divfree
