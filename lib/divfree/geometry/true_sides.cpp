#include "divfree/geometry/true_sides.hpp"

#include "divfree/geometry/rings.hpp"

namespace divfree {

std::vector<Side> kinds_of_true_sides(const ResolvedGeometry& geometry) {
  std::vector<Side> kinds;
  for (const Axis& axis : geometry.grid.axes) {
    for (const int end : {0, 1}) {
      if (!axis.collapsed.at(end)) kinds.push_back(axis.sides.at(end));
    }
  }
  if (!geometry.mesh) return kinds;
  for (const NamedSide& side : geometry.mesh->sides) {
    if (!is_axis(side, geometry.metric())) kinds.push_back(side.kind);
  }
  return kinds;
}

}  // namespace divfree
