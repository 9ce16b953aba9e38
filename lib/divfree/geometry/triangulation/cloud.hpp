#pragma once

#include <vector>

#include "divfree/geometry/grid.hpp"

namespace divfree {

/// The distinct points of a set, in an order that depends only on their coordinates.
struct Cloud {
  /// @throws Error if the points are not finite or fill no area or volume.
  Cloud(int dimension, const std::vector<Point>& given);

  int dimension;
  std::vector<Point> points;   ///< These are measured from the lowest corner of the bounding box.
  std::vector<Index> origins;  ///< The index that each point has among the given points.
  Point extent{};              ///< The size of the bounding box.
  /// How far rounding to float32 may have set equal coordinates apart.
  Point rounding{};
  double length = 0;  ///< The largest extent.
  /// For each point, bits 2a and 2a + 1 say that it lies on the lower and upper side of axis a.
  std::vector<unsigned> sides;

  [[nodiscard]] Index size() const { return std::ssize(points); }
};

}  // namespace divfree
