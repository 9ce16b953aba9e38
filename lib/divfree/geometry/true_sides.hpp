#pragma once

#include <vector>

#include "divfree/geometry/resolved_geometry.hpp"

namespace divfree {

/// The kinds of all sides, other than an axis of symmetry or a pole. Those count as walls in a
/// projection, but are no boundary of the domain.
[[nodiscard]] std::vector<Side> kinds_of_true_sides(const ResolvedGeometry& geometry);

}  // namespace divfree
