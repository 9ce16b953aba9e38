#pragma once

#include <vector>

#include "divfree/geometry/mesh.hpp"

namespace divfree {

/// Joins points into a mesh that follows their outline and leaves their holes open. The points keep
/// their order, and the cells do not depend on that order. It does not communicate.
/// @throws Error if the points are not finite or fill no area or volume.
[[nodiscard]] Mesh triangulate(int dimension, std::vector<Point> points);

}  // namespace divfree
