#pragma once

namespace divfree {

/// What a mask and a solid make of a grid's node or cell. A Slab holds these as numbers.
enum class CellState : char {
  fluid,
  solid,           ///< Its edge is a wall, and its values become 0.
  outside,         ///< Its edge is open, and its values pass through.
  walled_outside,  ///< Its edge is a wall, and its values pass through.
};

}  // namespace divfree
