#include "divfree/check/differences.hpp"

#include <algorithm>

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

std::unique_ptr<Differences> make_differences(const Geometry& geometry,
                                              const std::vector<Orders>& wanted) {
  if (geometry.domain() != nullptr) return make_grid_differences(geometry);
  return make_mesh_differences(geometry.comm(), *geometry.mesh(), wanted);
}

double differences_values_per_point(const ResolvedGeometry& geometry, double derivatives) {
  if (!geometry.mesh) return 0;
  // Each node of a point's two patches has a number, and a weight for each derivative in space.
  // Up to order 2 there are 5 such derivatives in 2-D, and 9 in 3-D.
  const bool is_plane = geometry.dimension == 2;
  const double patch_nodes = is_plane ? 100 : 250;
  return patch_nodes * (1 + std::min(derivatives, is_plane ? 5.0 : 9.0));
}

}  // namespace divfree
