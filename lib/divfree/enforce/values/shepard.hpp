#pragma once

#include <vector>

#include "divfree/arrays/stencil.hpp"
#include "divfree/geometry/point_tree.hpp"

namespace divfree {

/// Adds a row of weights that interpolate from the tree's nearest points to a place. The weights
/// sum to 1 at any of the tree's points, and fade to 0 at the distance `width` from the nearest.
void add_shepard_weights(std::vector<Stencil::Entry>& entries, Index row, const Point& place,
                         const PointTree& tree, double width);

}  // namespace divfree
