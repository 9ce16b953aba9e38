#pragma once

// Internal: longitudes and latitudes as files store them.

#include "divfree/geometry/geometry_spec.hpp"

namespace divfree::resolving {

/// On the sphere, returns the same grid with a longitude that does not jump, as 350, 355, 0, 5
/// does, and with no latitude that rounding has put beyond a pole. It is empty if that changes
/// nothing.
[[nodiscard]] std::optional<GeometrySpec> with_tidy_angles(const GeometrySpec& spec);

}  // namespace divfree::resolving
