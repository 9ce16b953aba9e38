#pragma once

#include <vector>

#include "divfree/geometry/grid.hpp"
#include "divfree/geometry/scheme.hpp"
#include "divfree/operators/grid/axis_operator.hpp"
#include "divfree/operators/norm.hpp"

namespace divfree {

/// A scheme's operator for each axis of a grid, with the weights of the given norm.
/// @throws Error if the scheme has no meaning on this grid.
[[nodiscard]] std::vector<AxisOperator> axis_operators(const Grid& grid, Scheme scheme,
                                                       Norm norm = Norm::volume);

/// The operator of one axis along which nothing is curved. Its weights are the volumes.
[[nodiscard]] AxisOperator planar_operator(const Axis& axis, Location location, Scheme scheme);

// Each scheme has a file of its own that defines one of these. Their weights are the volumes.
[[nodiscard]] AxisOperator spectral_operator(const Axis& axis, Location location);
[[nodiscard]] AxisOperator central2_operator(const Axis& axis, Location location);
[[nodiscard]] AxisOperator central4_operator(const Axis& axis, Location location);
[[nodiscard]] AxisOperator staggered_operator(const Axis& axis, Location location);
[[nodiscard]] AxisOperator box_operator(const Axis& axis, Location location);

}  // namespace divfree
