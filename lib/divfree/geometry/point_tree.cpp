#include "divfree/geometry/point_tree.hpp"

#include <algorithm>
#include <numeric>

#include "divfree/geometry/vector3.hpp"

namespace divfree {

using namespace vector3;

PointTree::PointTree(std::vector<Point> points)
    : points_(std::move(points)),
      order_(points_.size()),
      directions_(points_.size()),
      boxes_(points_.size() / 4) {
  std::iota(order_.begin(), order_.end(), 0);
  split({0, std::ssize(order_)}, 0);
}

void PointTree::split(Range range, std::size_t branch) {
  if (range.size() < 2) return;
  const std::span<Index> part = std::span(order_).subspan(range.begin, range.size());
  const auto along = [&](int d) { return [this, d](Index k) { return points_[k][d]; }; };
  std::array<Point, 2> box{};
  for (int d = 0; d < 3; ++d) {
    const auto [low, high] = std::ranges::minmax(part, {}, along(d));
    box[0][d] = points_[low][d];
    box[1][d] = points_[high][d];
  }
  if (branch < boxes_.size()) boxes_[branch] = box;
  const Point extent = box[1] - box[0];
  const Index middle = range.begin + range.size() / 2;
  directions_[middle] = static_cast<int>(std::ranges::max_element(extent) - extent.begin());
  std::ranges::nth_element(part, part.begin() + range.size() / 2, {}, along(directions_[middle]));
  split({range.begin, middle}, 2 * branch + 1);
  split({middle + 1, range.end}, 2 * branch + 2);
}

void PointTree::search(Range range, std::size_t branch, const Point& place, std::size_t most,
                       double& reach, std::vector<Neighbour>& found) const {
  if (range.empty()) return;
  // The planes that split the points do not tell that a flat wall is far away, but its box does.
  if (branch < boxes_.size()) {
    const auto& [low, high] = boxes_[branch];
    Point gap{};
    for (int d = 0; d < 3; ++d) gap[d] = place[d] - std::clamp(place[d], low[d], high[d]);
    if (length(gap) > reach) return;
  }
  const Index middle = range.begin + range.size() / 2;
  const Point offset = place - points_[order_[middle]];
  if (const Neighbour one{length(offset), order_[middle]}; one.first < reach) {
    found.push_back(one);
    // Keeping a long list in order would cost more than the search, so it is only cut now and then.
    if (found.size() == most || found.size() > most + most / 2) {
      std::ranges::nth_element(found, found.begin() + static_cast<Index>(most) - 1);
      found.resize(most);
      reach = found.back().first;
    }
  }
  const double beyond = offset[directions_[middle]];
  const auto search_half = [&](bool is_low) {
    search(is_low ? Range{range.begin, middle} : Range{middle + 1, range.end},
           2 * branch + (is_low ? 1 : 2), place, most, reach, found);
  };
  search_half(beyond < 0);
  if (std::abs(beyond) < reach) search_half(!(beyond < 0));
}

std::vector<PointTree::Neighbour> PointTree::nearest(const Point& place, std::size_t most,
                                                     double reach) const {
  std::vector<Neighbour> found;
  if (most == 0) return found;
  search({0, std::ssize(order_)}, 0, place, most, reach, found);
  std::ranges::sort(found);
  found.resize(std::min(found.size(), most));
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
