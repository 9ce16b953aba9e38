#pragma once

// Internal: what the schemes for nodes and centres have in common.

#include <vector>

#include "divfree/geometry/grid.hpp"
#include "divfree/operators/grid/axis_operator.hpp"

namespace divfree {

/// The distinct points of a periodic axis, with a row at each. `difference` is left as the map
/// from stored to distinct values, for the scheme to multiply.
[[nodiscard]] AxisOperator periodic_points(const Axis& axis, Location location);

/// An antisymmetric difference, and the one-sided rows that replace it at the low side of an
/// axis. The high side mirrors them, and a smooth end has rows of its own.
struct CentralDifference {
  std::vector<double> interior;  ///< Multiplies u[i + k] − u[i − k], from k = 1.
  std::vector<std::vector<double>> end_rows;
  std::vector<double> end_weights;  ///< Multiply the widths of the first points.
  std::vector<double> side_value;   ///< Extrapolates to the side.
  std::vector<double> side_shares;  ///< How the first rows share the flux through the side.
};

[[nodiscard]] AxisOperator central_operator(const Axis& axis, Location location,
                                            const CentralDifference& difference);

/// @throws Error unless the axis has `needed` points.
void require_points(const Axis& axis, Index needed, std::string_view purpose);

}  // namespace divfree
