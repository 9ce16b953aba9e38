#include "divfree/enforce/values/shepard.hpp"

#include <cmath>

#include "divfree/enforce/values/side_blend.hpp"

namespace divfree {

// The weights are Franke and Little's (1/d − 1/R)², where R is the distance of the first point that
// is left out. They vanish as a point leaves the set, so the blend is continuous.
void add_shepard_weights(std::vector<Stencil::Entry>& entries, Index row, const Point& place,
                         const PointTree& tree, double width) {
  // This many points cover a few steps of a curve or a surface in every direction.
  constexpr std::size_t neighbours = 16;
  std::vector<PointTree::Neighbour> near = tree.nearest(place, neighbours + 1, width);
  if (near.empty()) return;
  const double distance = near[0].first;
  const double radius = near.size() > neighbours ? near.back().first : width;
  if (distance == 0) near.resize(1);
  double sum = 0;
  for (auto& [d, node] : near) {
    d = distance == 0 || distance == radius ? 1 : std::pow((radius - d) / d, 2);
    sum += d;
  }
  for (const auto& [weight, node] : near)
    entries.push_back({row, node, fade(distance / width) * weight / sum});
}

}  // namespace divfree
