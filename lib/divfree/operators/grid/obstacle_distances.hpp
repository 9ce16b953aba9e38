#pragma once

#include <optional>

#include "divfree/operators/grid/wall_level.hpp"

namespace divfree {

/// What Norm::points needs to know about the no-slip walls of a grid's obstacles.
struct ObstacleDistances {
  /// The distance from each node or cell to the nearest such wall. It is at least half a step.
  Slab distances;
  /// The width of the gap between those walls or of the body, whichever is less.
  double size;
};

/// Returns nothing if the obstacles have no no-slip wall. `level` is their WallLevel. Collective.
[[nodiscard]] std::optional<ObstacleDistances> obstacle_distances(const Domain& domain,
                                                                  const GridObstacles& obstacles,
                                                                  const Slab& level);

}  // namespace divfree
