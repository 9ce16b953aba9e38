#include "divfree/check/differences.hpp"

#include "divfree/arrays/lagrange.hpp"

namespace divfree {

std::vector<double> difference_weights(std::span<const double> places, int order) {
  std::vector<double> weights;
  std::vector<double> derivatives(order + 1);
  for (Index j = 0; j < std::ssize(places); ++j) {
    lagrange_derivatives(places, j, 0, derivatives);
    weights.push_back(derivatives[order]);
  }
  return weights;
}

}  // namespace divfree
