#pragma once

#include "divfree/geometry/scheme.hpp"
#include "divfree/operators/grid/axis_operator.hpp"
#include "divfree/operators/norm.hpp"

namespace divfree {

/// Builds a scheme's operator for a flat axis.
using FlatOperator = AxisOperator (*)(const Axis& axis, Location location);

/// A scheme's operator along the latitude. It holds all of the sphere's metric, so that the one
/// along the longitude is that of a flat axis in degrees.
///
/// Away from the poles, the scheme takes its usual difference of v cos φ. That is too coarse where
/// cos φ vanishes. So on a grid that reaches a pole, the flux through the edge of a band is the
/// mean of the two rows times the cosine at that edge.
/// @throws Error if the scheme has no meaning at a pole.
[[nodiscard]] AxisOperator latitude_operator(const Grid& grid, Scheme scheme, FlatOperator flat);

/// On a sphere the norm is always the area, which is how global fields are trained and scored.
inline Norm norm_on(const Metric& metric, Norm asked) {
  return metric.is_sphere() ? Norm::volume : asked;
}

/// Prepares the operator of the modes that have no derivative along the longitude. Their mass then
/// only says which solution is meant, and this makes it the smoothest.
void prefer_smooth_solution(AxisOperator& op);

}  // namespace divfree
