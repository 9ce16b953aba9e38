#pragma once

#include "divfree/domain/cell_state.hpp"
#include "divfree/domain/domain.hpp"
#include "divfree/domain/wall_kinds.hpp"
#include "divfree/operators/scheme.hpp"

namespace divfree {

/// A grid's mask and solid. The slabs are borrowed.
struct GridObstacles {
  /// A CellState for each node or cell, or null if all are fluid.
  GridObstacles(const Slab* cell_states = nullptr) : states(cell_states) {}

  const Slab* states;
  /// The solid's signed distance, if it has one. Only its size is used; `states` has the sign.
  const Slab* distance = nullptr;
  WallKinds walls;

  /// Whether the walls cut through cells.
  [[nodiscard]] bool is_cut(Scheme scheme) const {
    return states != nullptr && walls.surface == Surface::cut &&
           (distance != nullptr || scheme == Scheme::central2);
  }
};

inline bool is_behind_wall(CellState state) {
  return state == CellState::solid || state == CellState::walled_outside;
}

/// Whether values that are tested against 0 have both signs, and so place a wall. Collective.
[[nodiscard]] bool is_signed_distance(const Slab& values);

/// A function on the nodes or cells that is negative behind the walls and positive elsewhere, and
/// whose zero is the best estimate of where they run.
struct WallLevel {
  Slab values;
  bool is_guessed;  ///< From the blocked points alone, without a signed distance.
};
/// Collective.
[[nodiscard]] WallLevel wall_level(const Domain& domain, const GridObstacles& obstacles,
                                   Scheme scheme);

}  // namespace divfree
