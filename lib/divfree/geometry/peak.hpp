#pragma once

#include "divfree/base/comm.hpp"
#include "divfree/geometry/grid.hpp"

namespace divfree {

/// The largest value of a quantity that is never negative, and where it occurs.
struct Peak {
  double value = 0;
  Point place{};
};

/// The highest of the peaks that the ranks pass. Collective.
[[nodiscard]] Peak highest(const Comm& comm, const Peak& own);

}  // namespace divfree
