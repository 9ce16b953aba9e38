#pragma once

#include "divfree/arrays/field.hpp"
#include "divfree/geometry/cell_state.hpp"
#include "divfree/geometry/scheme.hpp"
#include "divfree/geometry/wall_kinds.hpp"

namespace divfree {

/// A grid's mask and solid in one frame. The slabs are borrowed.
struct GridObstacles {
  /// `cell_states` holds a CellState for each node or cell, or is null if all are fluid.
  GridObstacles(const Slab* cell_states = nullptr) : states(cell_states) {}

  const Slab* states;
  /// The solid's signed distance, if it has one. Only its size is used; `states` has the sign.
  const Slab* distance = nullptr;
  WallKinds walls;

  /// Whether the walls cut through cells, rather than follow their faces.
  [[nodiscard]] bool is_cut(Scheme scheme) const {
    return states != nullptr && walls.surface == Surface::cut &&
           (distance != nullptr || scheme == Scheme::central2);
  }
};

inline bool is_behind_wall(CellState state) {
  return state == CellState::solid || state == CellState::walled_outside;
}

}  // namespace divfree
