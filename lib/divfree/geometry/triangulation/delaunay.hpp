#pragma once

#include <array>
#include <span>
#include <vector>

#include "divfree/geometry/triangulation/cloud.hpp"

namespace divfree {

struct DelaunayCell {
  int size = 0;
  std::array<int, 4> nodes{};  ///< Their order gives the simplex a positive volume.
  /// For each node, the simplex across the opposite face, or −1 if there is none.
  std::array<int, 4> neighbours{};
  Point centre{};  ///< The centre of the ball through the nodes, which holds no other point.
  double radius = 0;

  [[nodiscard]] std::span<const int> corners() const { return std::span(nodes).first(size); }
};

/// Returns the Delaunay simplices of the points, except those that lie in a side of the bounding
/// box. To break ties, each point is first moved by up to `jitter` along each axis. The result is
/// empty if Qhull loses precision.
[[nodiscard]] std::vector<DelaunayCell> delaunay(const Cloud& cloud, double jitter);

/// Returns the signed volume of a tetrahedron, or the signed area of a triangle.
[[nodiscard]] double volume(const DelaunayCell& simplex, const std::vector<Point>& points);

}  // namespace divfree
