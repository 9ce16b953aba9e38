#pragma once

#include "divfree/geometry/domain.hpp"
#include "divfree/geometry/grid_obstacles.hpp"
#include "divfree/operators/grid/schemes/scheme_operators.hpp"

namespace divfree {

/// A function on the nodes or cells that is negative behind the walls and positive elsewhere, and
/// whose zero is the best estimate of where they run.
struct WallLevel {
  Slab values;
  /// Whether it comes from the states of the points alone, without a signed distance.
  bool is_guessed;
};

/// Collective.
[[nodiscard]] WallLevel wall_level(const Domain& domain, const GridObstacles& obstacles,
                                   Scheme scheme);

}  // namespace divfree
