#pragma once

#include <limits>

#include "divfree/geometry/domain.hpp"

namespace divfree {

/// Where the values on fixed sides come from, and whether they may be changed.
struct FixedValues {
  /// They are read from this field, which is shaped like the input, or else given by this formula.
  /// With neither, they are the input's own.
  const Field* field = nullptr;
  Formula formula = nullptr;
  /// If they carry a net flux into a closed region, change them by the least amount that stops it.
  bool balance = false;
  /// Their relative rounding error. An imbalance that this explains is removed without `balance`.
  double precision = std::numeric_limits<double>::epsilon();

  [[nodiscard]] bool are_given() const { return field != nullptr || formula != nullptr; }
};

}  // namespace divfree
