#pragma once

namespace divfree {

/// What a mask and a solid make of a grid's node or cell. A Slab holds these as numbers.
enum class CellState : char {
  fluid,
  solid,           ///< The point is in a solid, whose edge is a wall. Its values become 0.
  outside,         ///< The point is outside a mask with an open edge. Its values are kept.
  walled_outside,  ///< The point is outside a mask and behind a wall. Its values are kept.
};

}  // namespace divfree
