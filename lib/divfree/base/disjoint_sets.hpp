#pragma once

#include <numeric>
#include <vector>

#include "divfree/base/index.hpp"

namespace divfree {

/// A union-find structure. Each set is represented by its smallest member.
class DisjointSets {
public:
  explicit DisjointSets(Index size) : parent_(size) {
    std::iota(parent_.begin(), parent_.end(), 0);
  }

  Index find(Index item) {
    while (parent_[item] != item) item = parent_[item] = parent_[parent_[item]];
    return item;
  }
  void join(Index a, Index b) {
    const Index first = find(a);
    const Index second = find(b);
    parent_[std::max(first, second)] = std::min(first, second);
  }

private:
  std::vector<Index> parent_;
};

}  // namespace divfree
