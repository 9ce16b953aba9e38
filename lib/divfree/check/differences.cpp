#include "divfree/check/differences.hpp"

namespace divfree {

std::vector<double> difference_weights(std::span<const double> places, int order) {
  std::vector<double> weights;
  std::vector<double> derivatives;
  for (std::size_t j = 0; j < places.size(); ++j) {
    // Lagrange's polynomial j, one linear factor at a time, by Leibniz's rule.
    derivatives.assign(order + 1, 0);
    derivatives[0] = 1;
    for (std::size_t k = 0; k < places.size(); ++k) {
      if (k == j) continue;
      for (int m = order; m >= 0; --m) {
        const double lower = m > 0 ? m * derivatives[m - 1] : 0;
        derivatives[m] = (lower - places[k] * derivatives[m]) / (places[j] - places[k]);
      }
    }
    weights.push_back(derivatives[order]);
  }
  return weights;
}

}  // namespace divfree
