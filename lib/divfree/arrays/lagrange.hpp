#pragma once

// Lagrange's polynomial j is 1 at place j and 0 at the other places. Its value at a position is
// therefore the weight of the j-th datum in the interpolating polynomial there, and likewise for
// its derivatives. The functions are inline, since quadrature calls them in its inner loop.

#include <algorithm>
#include <span>

#include "divfree/base/index.hpp"

namespace divfree {

/// Sets derivatives[m] to the m-th derivative of Lagrange's polynomial j at the position `at`.
inline void lagrange_derivatives(std::span<const double> places, Index j, double at,
                                 std::span<double> derivatives) {
  std::ranges::fill(derivatives, 0);
  derivatives[0] = 1;
  // The polynomial is built up one linear factor at a time, by Leibniz's rule.
  for (Index k = 0; k < std::ssize(places); ++k) {
    if (k == j) continue;
    for (Index m = std::ssize(derivatives) - 1; m >= 0; --m) {
      const double lower = m > 0 ? static_cast<double>(m) * derivatives[m - 1] : 0;
      derivatives[m] = (lower + (at - places[k]) * derivatives[m]) / (places[j] - places[k]);
    }
  }
}

/// The value of Lagrange's polynomial j at the position `at`.
[[nodiscard]] inline double lagrange_weight(std::span<const double> places, Index j, double at) {
  double value = 0;
  lagrange_derivatives(places, j, at, {&value, 1});
  return value;
}

}  // namespace divfree
