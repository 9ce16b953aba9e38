#pragma once

#include <string_view>

#include "divfree/geometry/axis.hpp"

namespace divfree {

/// Where the wall of a solid or a mask runs among the points of a grid.
enum class Surface {
  /// Along the zero of a signed distance, or else along a smoothed outline of the blocked points.
  /// `staggered` and `box` data is made on staircases, so it is cut only by a signed distance.
  cut,
  staircase,  ///< Midway between each fluid point and its blocked neighbours.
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
