#pragma once

#include <vector>

#include "divfree/arrays/field.hpp"

namespace divfree {

/// Fetches chosen values of a distributed array from the ranks that hold them. Every function is
/// collective.
class Gather {
public:
  /// `positions` are row-major indices into the whole array. Each rank passes those that it wants.
  Gather(Comm comm, const Shape& shape, const std::vector<Index>& positions);

  /// Returns the array's value at each of this rank's positions.
  [[nodiscard]] std::vector<double> operator()(const Slab& array) const;

private:
  Comm comm_;
  std::vector<int> send_counts_, send_starts_, receive_counts_, receive_starts_;
  std::vector<Index> sent_;   ///< The indices, among this rank's values, of those that it sends.
  std::vector<Index> slots_;  ///< For each position, the index of its value in the receive buffer.
};

}  // namespace divfree
