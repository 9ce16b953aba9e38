#pragma once

// Internal: the distances that Norm::points needs near a grid's solid.

#include <optional>

#include "divfree/operators/grid/wall_level.hpp"

namespace divfree {

struct ObstacleDistances {
  /// From each node or cell to the nearest no-slip wall, and at least half a step.
  Slab distances;
  /// The width of the gap between those walls or of the body, whichever is less.
  double size;
};

/// None if the obstacles have no such wall. `level` holds their WallLevel. Collective.
[[nodiscard]] std::optional<ObstacleDistances> obstacle_distances(const Domain& domain,
                                                                  const GridObstacles& obstacles,
                                                                  const Slab& level);

}  // namespace divfree
