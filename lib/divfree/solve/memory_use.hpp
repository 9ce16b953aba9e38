#pragma once

#include "divfree/geometry/resolved_geometry.hpp"

// Estimates of the memory that work on a geometry takes, which can be made before any is allocated.
// A "value" is a float64, and those for a point are shared out among the ranks with the points.

namespace divfree {

/// The values for each point that a projection keeps besides its input and its result.
/// `has_medium` is as for `make_constraint`.
[[nodiscard]] double projection_values_per_point(const ResolvedGeometry& geometry, bool has_medium);

/// The values for each point that a Geometry needs while it is set up on this many ranks.
[[nodiscard]] double geometry_values_per_point(const ResolvedGeometry& geometry, int ranks);

/// The bytes of a scheme's 1-D operators and their modes. Every rank holds all of them.
[[nodiscard]] double axis_operator_bytes(const ResolvedGeometry& geometry);

}  // namespace divfree
