#pragma once

#include <algorithm>
#include <array>
#include <limits>

#include "divfree/base/comm.hpp"

namespace divfree {

/// The least and the greatest of some values.
struct Extent {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  /// Passes over NaN.
  void add(const Extent& other) {
    low = std::min(low, other.low);
    high = std::max(high, other.high);
  }
  [[nodiscard]] double width() const { return std::max(0.0, high - low); }
  [[nodiscard]] double magnitude() const { return std::max({0.0, -low, high}); }

  /// Collective.
  [[nodiscard]] Extent over_all_ranks(const Comm& comm) const {
    std::array ends{-low, high};
    comm.max_each(ends);
    return {-ends[0], ends[1]};
  }
};

}  // namespace divfree
