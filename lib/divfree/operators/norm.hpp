#pragma once

#include <string_view>

#include "divfree/geometry/grid.hpp"
#include "divfree/operators/grid/axis_operator.hpp"

namespace divfree {

/// The weights W that say what a change of each value costs.
enum class Norm {
  /// W = V / V̄ · (1 + (ℓ / d)²). V̄ is the volume V smoothed over a few neighbours, so that every
  /// point counts alike, as in a network's loss. d is the distance to the nearest no-slip wall,
  /// fixed side or solid, so that the correction vanishes there like d² and leaves the shear alone.
  points,
  /// W = V. The correction is then a gradient, but it is free to ruin the values in small cells.
  volume,
};
[[nodiscard]] std::string_view name(Norm norm);
[[nodiscard]] Norm parse_norm(std::string_view text);

/// V̄ comes from this many passes of averaging log V. With none, the correction would be as rough as
/// the mesh.
inline constexpr int smoothing_passes = 4;

/// Whether a side prescribes the whole velocity, and not only the flux through it.
inline bool prescribes_velocity(Side side) { return side == Side::noslip || side == Side::fixed; }

/// (ℓ / d)², where ℓ is a fifth of `size`, the width of the gap or of the body.
[[nodiscard]] double wall_cost(double distance, double size);

/// The mean step of the finest of the axes that run along the sides of one.
[[nodiscard]] double step_along_sides(const Grid& grid, int axis);

/// Multiplies the volumes along one axis of a box by that axis's factor of Norm::points.
void weigh_points_alike(AxisOperator& op, const Grid& grid, int axis);

}  // namespace divfree
