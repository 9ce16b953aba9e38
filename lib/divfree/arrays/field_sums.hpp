#pragma once

#include <numeric>

#include "divfree/arrays/field.hpp"

namespace divfree {

/// Adds a multiple of each component of `other` to that of `sum`.
inline void add(Field& sum, double factor, const Field& other) {
  for (std::size_t c = 0; c < sum.size(); ++c) sum[c].add(factor, other[c]);
}

/// The plain sum of the values on all ranks. Collective.
[[nodiscard]] inline double sum_of(const Slab& values) {
  return values.comm().sum(std::reduce(values.values().begin(), values.values().end()));
}

}  // namespace divfree
