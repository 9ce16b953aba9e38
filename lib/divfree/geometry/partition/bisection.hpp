#pragma once

// Divides points by halving them, again and again, across their widest extent.

#include <span>
#include <vector>

#include "divfree/base/comm.hpp"
#include "divfree/base/index.hpp"
#include "divfree/geometry/vector3.hpp"

namespace divfree {

/// Gives each rank an even share of the points that is compact in space, and returns the rank of
/// each point. A rank makes only the cuts that lead to its own share. Collective.
[[nodiscard]] std::vector<int> share_by_bisection(const Comm& comm,
                                                  const std::vector<Point>& points);

/// Orders nodes so that neighbours in space lie near in the list too.
void sort_spatially(std::span<Index> nodes, const std::vector<Point>& points);

}  // namespace divfree
