#pragma once

#include <numeric>
#include <span>
#include <vector>

#include "divfree/base/index.hpp"

namespace divfree {

/// A list of items for each of the keys 0, 1, 2 and so on, in compressed storage.
class Lists {
public:
  /// `enumerate` must call its argument with every (key, item). It is run twice: to count, and then
  /// to fill.
  template <class Enumerate>
  Lists(Index keys, const Enumerate& enumerate) : starts_(keys + 2) {
    enumerate([&](Index key, Index /*item*/) { ++starts_[key + 2]; });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    items_.resize(starts_.back());
    enumerate([&](Index key, Index item) { items_[starts_[key + 1]++] = item; });
  }

  [[nodiscard]] std::span<const Index> operator[](Index key) const {
    return {items_.data() + starts_[key], items_.data() + starts_[key + 1]};
  }

private:
  std::vector<Index> starts_;
  std::vector<Index> items_;
};

/// Sorts the items and drops repeats.
template <class Item>
void make_distinct(std::vector<Item>& items) {
  std::ranges::sort(items);
  items.erase(std::ranges::unique(items).begin(), items.end());
}

}  // namespace divfree
