#pragma once

// What the schemes for values at nodes and at centres have in common.

#include <string_view>
#include <vector>

#include "divfree/geometry/grid.hpp"
#include "divfree/operators/grid/axis_operator.hpp"

namespace divfree {

/// An operator with a row at each distinct point of a periodic axis. Its `difference` only takes
/// the stored values to the distinct ones, and is left for the scheme to multiply by its own.
[[nodiscard]] AxisOperator periodic_points(const Axis& axis, Location location);

/// A central difference, and the one-sided rows that replace it at the low side of an axis. The
/// high side mirrors them. At a smooth end (see Axis::has_smooth_end), other rows are derived
/// instead.
struct CentralDifference {
  /// Entry k − 1 multiplies u[i + k] − u[i − k].
  std::vector<double> interior;
  std::vector<std::vector<double>> end_rows;
  /// The weights of the first points, as multiples of their widths.
  std::vector<double> end_weights;
  /// The coefficients that extrapolate the first values to the side.
  std::vector<double> side_value;
  /// The share of the flux through the side that each of the first rows carries.
  std::vector<double> side_shares;
};

[[nodiscard]] AxisOperator central_operator(const Axis& axis, Location location,
                                            const CentralDifference& difference);

/// @throws Error unless the axis has at least `needed` points. `purpose` says what needs them.
void require_points(const Axis& axis, Index needed, std::string_view purpose);

}  // namespace divfree
