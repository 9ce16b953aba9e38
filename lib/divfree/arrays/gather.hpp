#pragma once

#include <vector>

#include "divfree/arrays/field.hpp"

namespace divfree {

/// Fetches any values of a distributed array, from whichever ranks hold them. All is collective.
class Gather {
public:
  /// `positions` are row-major in the whole array, and each rank has its own.
  Gather(Comm comm, const Shape& shape, const std::vector<Index>& positions);

  /// One value for each position.
  [[nodiscard]] std::vector<double> operator()(const Slab& array) const;

private:
  Comm comm_;
  std::vector<int> send_counts_, send_starts_, receive_counts_, receive_starts_;
  std::vector<Index> sent_;   ///< Places among this rank's values.
  std::vector<Index> slots_;  ///< Where each position's value arrives.
};

}  // namespace divfree
