#pragma once

#include <string_view>

#include "divfree/geometry/axis.hpp"

namespace divfree {

/// Where the wall of a solid or a mask runs among the points of a grid.
enum class Surface {
  /// The wall follows the zero of a signed distance, or else a smoothed outline of the blocked
  /// points. Data for `staggered` and `box` is computed on whole cells, so only a signed distance
  /// cuts their cells.
  cut,
  staircase,  ///< The wall is midway between each fluid point and its blocked neighbours.
};
[[nodiscard]] std::string_view name(Surface surface);
[[nodiscard]] Surface parse_surface(std::string_view text);

/// What is known of the walls of a mask and a solid, besides which points they block.
struct WallKinds {
  Surface surface = Surface::cut;
  /// `noslip` keeps the correction away from the wall, which is safe for a flow that slips too.
  Side solid = Side::noslip;
  Side mask = Side::wall;

  bool operator==(const WallKinds&) const = default;
};

}  // namespace divfree
