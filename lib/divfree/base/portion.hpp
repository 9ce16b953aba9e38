#pragma once

#include "divfree/base/index.hpp"

namespace divfree {

/// One of several consecutive parts of a list, such as the cells that one rank reads.
struct Portion {
  int number = 0;
  int parts = 1;

  /// Its places in a list of this length, if the parts are even.
  [[nodiscard]] Range of(Index length) const { return even_share(length, parts, number); }
};

}  // namespace divfree
