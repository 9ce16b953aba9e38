#pragma once

// The schemes along the radius of an axisymmetric grid.
//
// The flux through a cylinder is m = 2πr u, and the area within it is s = πr². In m and s the
// divergence ∂m/∂s + ∂w/∂z is planar. So each scheme takes its usual difference of m, and the area
// of a row is its difference of s. Uniform flow, stagnation flow and a line source are then exact,
// also beside the axis and on a stretched grid.

#include <vector>

#include "divfree/geometry/grid.hpp"
#include "divfree/geometry/scheme.hpp"
#include "divfree/operators/grid/axis_operator.hpp"

namespace divfree {

[[nodiscard]] inline bool is_radius(const Grid& grid, int axis) {
  return grid.metric.is_axisymmetric() && grid.is_curved_along(axis);
}

/// The directions of a grid's axes for `curl_terms`. Stokes's (u_r, u_z) = (−∂ψ/∂z, ∂ψ/∂r) / r
/// takes the axis of symmetry for x and the radius for y.
[[nodiscard]] std::vector<int> curl_directions(const Grid& grid);

/// A copy of a radius with both sides open, even one that lies on the axis.
[[nodiscard]] Axis opened_radius(Axis axis);

/// The operator whose `difference` and `ends` take m, which is `girths` times the radial component.
/// Its weights are the volumes.
/// @throws Error if the scheme has no meaning there.
[[nodiscard]] AxisOperator radial_flux_operator(const Axis& axis, Location location, Scheme scheme);
/// The same operator for the radial component itself.
[[nodiscard]] AxisOperator radial_operator(const Axis& axis, Location location, Scheme scheme);

/// The null vector of a stencil whose row i combines the entries i and i + 1.
[[nodiscard]] std::vector<double> cancelling_signs(const Stencil& pairs);

}  // namespace divfree
