#include "divfree/arrays/outer_product.hpp"

#include <algorithm>

namespace divfree {

std::vector<double> across_plane(const std::vector<std::vector<double>>& factors) {
  std::vector<double> plane{1};
  for (std::size_t a = 1; a < factors.size(); ++a) {
    std::vector<double> wider;
    wider.reserve(plane.size() * factors[a].size());
    for (const double outer : plane) {
      for (const double inner : factors[a]) wider.push_back(outer * inner);
    }
    plane = std::move(wider);
  }
  return plane;
}

Slab outer_product(const Comm& comm, const std::vector<std::vector<double>>& factors) {
  Shape shape{1, 1, 1};
  for (std::size_t a = 0; a < factors.size(); ++a) shape.at(a) = std::ssize(factors[a]);
  Slab product(comm, shape);
  const std::vector<double> plane = across_plane(factors);
  for (Index i = product.planes().begin; i < product.planes().end; ++i) {
    std::ranges::transform(plane, product.plane(i), [&](double v) { return v * factors[0][i]; });
  }
  return product;
}

}  // namespace divfree
