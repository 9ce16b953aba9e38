#pragma once

#include <vector>

#include "divfree/geometry/scheme.hpp"
#include "divfree/operators/norm.hpp"

namespace divfree {

/// A scheme's operator for each axis of a grid.
/// @throws Error if the scheme has no meaning there.
[[nodiscard]] std::vector<AxisOperator> axis_operators(const Grid& grid, Scheme scheme,
                                                       Norm norm = Norm::volume);

// One file each.
[[nodiscard]] AxisOperator spectral_operator(const Axis& axis, Location location);
[[nodiscard]] AxisOperator central2_operator(const Axis& axis, Location location);
[[nodiscard]] AxisOperator central4_operator(const Axis& axis, Location location);
[[nodiscard]] AxisOperator staggered_operator(const Axis& axis, Location location);
[[nodiscard]] AxisOperator box_operator(const Axis& axis, Location location);

}  // namespace divfree
