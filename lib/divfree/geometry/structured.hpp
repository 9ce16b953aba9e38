#pragma once

#include <string>
#include <vector>

#include "divfree/base/portion.hpp"
#include "divfree/geometry/mesh.hpp"

namespace divfree {

/// The quadrilaterals or hexahedra of a body-fitted grid, whose points are in row-major order.
///
/// Its sides are tagged i-, i+, j-, ... by index, and also x-, x+, ... Each index axis goes by its
/// entry in `letters`, or if that is empty by the direction that it follows most nearly, and its
/// minus side is the one with the lower coordinate. Only a portion of the cells is made.
[[nodiscard]] Mesh structured_mesh(std::vector<Point> points, const std::vector<Index>& shape,
                                   std::string letters, Portion cells = {});

}  // namespace divfree
