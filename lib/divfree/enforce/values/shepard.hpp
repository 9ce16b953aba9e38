#pragma once

#include "divfree/arrays/stencil.hpp"
#include "divfree/geometry/point_tree.hpp"

namespace divfree {

/// Adds a row of weights for the tree's nearest points. They sum to 1 at any of those points, and
/// fade to 0 at the distance `width` from all.
void add_shepard_weights(std::vector<Stencil::Entry>& entries, Index row, const Point& place,
                         const PointTree& tree, double width);

}  // namespace divfree
