#pragma once

#include <vector>

#include "divfree/geometry/triangulation/delaunay.hpp"

namespace divfree {

/// Which Delaunay simplices belong to the domain that the cloud samples, and not to its holes or
/// its outside. Every node of those has a positive volume around it.
[[nodiscard]] std::vector<bool> alpha_shape(const Cloud& cloud,
                                            const std::vector<DelaunayCell>& simplices);

}  // namespace divfree
