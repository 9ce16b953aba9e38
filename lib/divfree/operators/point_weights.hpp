#pragma once

// The ingredients of Norm::points, W = V / V̄ · (1 + (ℓ / d)²).

#include "divfree/geometry/grid.hpp"
#include "divfree/operators/grid/axis_operator.hpp"

namespace divfree {

/// V̄ comes from this many passes of averaging log V over neighbours. With none, the correction
/// would be as rough as the mesh.
inline constexpr int smoothing_passes = 4;

/// Whether a side prescribes the whole velocity, and not only the flux through it.
inline bool prescribes_velocity(Side side) { return side == Side::noslip || side == Side::fixed; }

/// (ℓ / d)² at the distance d from a wall. ℓ is a fifth of `size`, the width of the gap or body.
[[nodiscard]] double wall_cost(double distance, double size);

/// The smallest mean step among the other axes, which run along the two sides of this one.
[[nodiscard]] double step_along_sides(const Grid& grid, int axis);

/// On a box, W is a product of one factor for each axis. Multiplies the widths that `op` has for
/// weights by the factor of Norm::points along this axis.
void weigh_points_alike(AxisOperator& op, const Grid& grid, int axis);

}  // namespace divfree
