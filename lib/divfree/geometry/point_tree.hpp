#pragma once

#include <utility>
#include <vector>

#include "divfree/geometry/grid.hpp"

namespace divfree {

/// A k-d tree.
class PointTree {
public:
  explicit PointTree(std::vector<Point> points);

  /// A distance, and a place in the list of points.
  using Neighbour = std::pair<double, Index>;
  /// Up to `most` points that are closer than `reach`, the nearest first.
  [[nodiscard]] std::vector<Neighbour> nearest(const Point& place, std::size_t most,
                                               double reach) const;

private:
  void split(Range range);
  void search(Range range, const Point& place, std::size_t most, double& reach,
              std::vector<Neighbour>& found) const;

  std::vector<Point> points_;
  std::vector<Index> order_;  ///< The middle entry of a range splits it.
  std::vector<int> directions_;
};

}  // namespace divfree
