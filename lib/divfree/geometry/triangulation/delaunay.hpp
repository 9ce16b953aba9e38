#pragma once

#include <array>
#include <span>
#include <vector>

#include "divfree/geometry/triangulation/cloud.hpp"

namespace divfree {

struct DelaunayCell {
  int size = 0;
  std::array<int, 4> nodes{};  ///< Positively oriented.
  /// Across the face opposite each node, or −1.
  std::array<int, 4> neighbours{};
  Point centre{};  ///< Of the ball through the nodes, which holds no point.
  double radius = 0;

  [[nodiscard]] std::span<const int> corners() const { return std::span(nodes).first(size); }
};

/// The Delaunay simplices of the points, each moved by up to `jitter` along each axis to break
/// ties, less those that lie in a side of the bounding box. Empty if Qhull loses precision.
[[nodiscard]] std::vector<DelaunayCell> delaunay(const Cloud& cloud, double jitter);

/// Signed; the area of a triangle.
[[nodiscard]] double volume(const DelaunayCell& simplex, const std::vector<Point>& points);

}  // namespace divfree
