#include "divfree/geometry/partition/bisection.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "divfree/base/exchange.hpp"

namespace divfree {
namespace {

/// Puts first the `lower` nodes that are lowest along the widest extent of all.
void cut(std::span<Index> nodes, Index lower, const std::vector<Point>& points) {
  // A node that no cell uses may be anywhere, or nowhere.
  const auto along = [&](Index node, int a) {
    return std::isfinite(points[node][a]) ? points[node][a] : 0;
  };
  Point low{INFINITY, INFINITY, INFINITY};
  Point high{-INFINITY, -INFINITY, -INFINITY};
  for (const Index node : nodes) {
    for (int a = 0; a < 3; ++a) {
      low[a] = std::min(low[a], along(node, a));
      high[a] = std::max(high[a], along(node, a));
    }
  }
  int widest = 0;
  for (int a = 1; a < 3; ++a) widest = high[a] - low[a] > high[widest] - low[widest] ? a : widest;
  std::ranges::nth_element(nodes, nodes.begin() + lower, {},
                           [&](Index node) { return std::pair(along(node, widest), node); });
}

}  // namespace

std::vector<int> share_by_bisection(const Comm& comm, const std::vector<Point>& points) {
  const auto first_of = [&](Index rank) {
    return even_share(std::ssize(points), comm.size(), rank).begin;
  };
  std::vector<Index> all(points.size());
  std::iota(all.begin(), all.end(), 0);
  std::span<Index> own = all;
  for (Range ranks{0, comm.size()}; ranks.size() > 1;) {
    const Index middle = ranks.begin + ranks.size() / 2;
    const Index lower = first_of(middle) - first_of(ranks.begin);
    cut(own, lower, points);
    own = comm.rank() < middle ? own.first(lower) : own.subspan(lower);
    (comm.rank() < middle ? ranks.end : ranks.begin) = middle;
  }
  all = concatenate(comm, std::vector(own.begin(), own.end()));
  std::vector<int> owners(points.size());
  for (Index k = 0; k < std::ssize(all); ++k)
    owners[all[k]] = even_owner(std::ssize(all), comm.size(), k);
  return owners;
}

void sort_spatially(std::span<Index> nodes, const std::vector<Point>& points) {
  if (nodes.size() < 8) return;  // The values of so few nodes share a cache line.
  const Index half = std::ssize(nodes) / 2;
  cut(nodes, half, points);
  sort_spatially(nodes.first(half), points);
  sort_spatially(nodes.subspan(half), points);
}

}  // namespace divfree
