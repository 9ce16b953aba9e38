#include "divfree/geometry/point_tree.hpp"

#include <numeric>

#include "divfree/geometry/vector3.hpp"

namespace divfree {

using namespace vector3;

PointTree::PointTree(std::vector<Point> points)
    : points_(std::move(points)), order_(points_.size()), directions_(points_.size()) {
  std::iota(order_.begin(), order_.end(), 0);
  split({0, std::ssize(order_)});
}

void PointTree::split(Range range) {
  if (range.size() < 2) return;
  const std::span<Index> part = std::span(order_).subspan(range.begin, range.size());
  const auto along = [&](int d) { return [this, d](Index k) { return points_[k][d]; }; };
  Point extent{};
  for (int d = 0; d < 3; ++d) {
    const auto [low, high] = std::ranges::minmax(part, {}, along(d));
    extent[d] = points_[high][d] - points_[low][d];
  }
  const Index middle = range.begin + range.size() / 2;
  directions_[middle] = static_cast<int>(std::ranges::max_element(extent) - extent.begin());
  std::ranges::nth_element(part, part.begin() + range.size() / 2, {}, along(directions_[middle]));
  split({range.begin, middle});
  split({middle + 1, range.end});
}

void PointTree::search(Range range, const Point& place, std::size_t most, double& reach,
                       std::vector<Neighbour>& found) const {
  if (range.empty()) return;
  const Index middle = range.begin + range.size() / 2;
  const Point offset = place - points_[order_[middle]];
  if (const Neighbour one{length(offset), order_[middle]}; one.first < reach) {
    found.insert(std::ranges::upper_bound(found, one), one);
    if (found.size() > most) found.pop_back();
    if (found.size() == most) reach = found.back().first;
  }
  const double beyond = offset[directions_[middle]];
  const Range low{range.begin, middle};
  const Range high{middle + 1, range.end};
  search(beyond < 0 ? low : high, place, most, reach, found);
  if (std::abs(beyond) < reach) search(beyond < 0 ? high : low, place, most, reach, found);
}

std::vector<PointTree::Neighbour> PointTree::nearest(const Point& place, std::size_t most,
                                                     double reach) const {
  std::vector<Neighbour> found;
  search({0, std::ssize(order_)}, place, most, reach, found);
  return found;
}

void PointTree::collect(Range range, const std::array<Point, 2>& box,
                        std::vector<Index>& found) const {
  if (range.empty()) return;
  const Index middle = range.begin + range.size() / 2;
  const Point& point = points_[order_[middle]];
  const auto is_inside = [&](int d) { return box[0][d] <= point[d] && point[d] <= box[1][d]; };
  if (is_inside(0) && is_inside(1) && is_inside(2)) found.push_back(order_[middle]);
  const int d = directions_[middle];
  if (box[0][d] <= point[d]) collect({range.begin, middle}, box, found);
  if (point[d] <= box[1][d]) collect({middle + 1, range.end}, box, found);
}

std::vector<Index> PointTree::within(const std::array<Point, 2>& box) const {
  std::vector<Index> found;
  collect({0, std::ssize(order_)}, box, found);
  return found;
}

}  // namespace divfree
