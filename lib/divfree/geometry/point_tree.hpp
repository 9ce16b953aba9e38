#pragma once

#include <array>
#include <utility>
#include <vector>

#include "divfree/geometry/grid.hpp"

namespace divfree {

/// A k-d tree, which finds the points near a place.
class PointTree {
public:
  explicit PointTree(std::vector<Point> points);

  /// A point that was found: its distance, and its place in the list of points.
  using Neighbour = std::pair<double, Index>;
  /// Up to `most` points that are closer than `reach`, the nearest first.
  [[nodiscard]] std::vector<Neighbour> nearest(const Point& place, std::size_t most,
                                               double reach) const;
  /// The places in the list of the points inside a box, which is given by its low and high corners.
  [[nodiscard]] std::vector<Index> within(const std::array<Point, 2>& box) const;

private:
  // A branch is a range of `order_`. The root has the number 0, and the two halves of branch k have
  // the numbers 2k + 1 and 2k + 2.
  void split(Range range, std::size_t branch);
  void search(Range range, std::size_t branch, const Point& place, std::size_t most, double& reach,
              std::vector<Neighbour>& found) const;
  void collect(Range range, const std::array<Point, 2>& box, std::vector<Index>& found) const;

  std::vector<Point> points_;
  /// The points, so ordered that each range is split by its middle one.
  std::vector<Index> order_;
  std::vector<int> directions_;
  /// The low and high corners of the box round each branch, for all but the last few levels.
  std::vector<std::array<Point, 2>> boxes_;
};

}  // namespace divfree
