#pragma once

#include <vector>

#include "divfree/geometry/triangulation/delaunay.hpp"

namespace divfree {

/// Says for each Delaunay simplex whether it belongs to the domain that the cloud samples, rather
/// than to a hole or the outside. Every node of a kept simplex has a positive volume around it.
[[nodiscard]] std::vector<bool> alpha_shape(const Cloud& cloud,
                                            const std::vector<DelaunayCell>& simplices);

}  // namespace divfree
