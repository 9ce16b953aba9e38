// The measure of a whole box's divergence, to which the tolerance applies.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "divfree/base/vectorised.hpp"
#include "divfree/operators/grid/grid_divergence.hpp"

namespace divfree {

Peak GridDivergence::relative_divergence(const Slab& balance,
                                         std::span<const double> scales) const {
  return relative_divergence_up_to(balance, scales, HUGE_VAL);
}

Peak GridDivergence::relative_divergence_up_to(const Slab& balance, std::span<const double> scales,
                                               double limit) const {
  // A rate is the sum of scale / h over some axes. The first axis's rate is the same all over a
  // plane, and meets the areas `across`. The other axes' rates times the areas are `within`.
  const Shape& shape = balance.shape();
  const auto rates = [&](std::size_t a) {
    std::vector<double> values(shape.at(a));
    for (Index i = 0; a < axes_.size() && i < shape.at(a); ++i)
      values[i] = scales[a] / axes_[a].row_steps[i];
    return values;
  };
  const std::array rate{rates(0), rates(1), rates(2)};
  std::vector<double> across = plane_areas_;
  std::vector<double> within = plane_areas_;
  for (Index j = 0; j < shape[1]; ++j) {
    if (axes_.size() == 2) across[j] *= crowding_[1][j];
    for (Index k = 0; k < shape[2]; ++k) within[j * shape[2] + k] *= rate[1][j] + rate[2][k];
  }

  // The ratios of one stretch of a plane at a time, which stay in the first-level cache.
  constexpr Index stretch = 1024;
  std::vector<double> buffer(std::min(stretch, balance.plane_size()));
  const auto ratios = [&](Index i, Index first) {
    const std::span<double> values =
        std::span(buffer).first(std::min(stretch, balance.plane_size() - first));
    vectorised([values, own = balance.plane(i) + first, across = &across[first],
                within = &within[first], flow = plane_widths_[i] * rate[0][i],
                side = plane_widths_[i] * crowding_[0][i]](auto /*width*/) {
      // Adding the smallest number to the divisor keeps 0 / 0 out of a field of zeros.
      constexpr double smallest = std::numeric_limits<double>::min();
#pragma omp simd
      for (std::size_t k = 0; k < values.size(); ++k)
        values[k] = own[k] / (flow * across[k] + side * within[k] + smallest);
    });
    return values;
  };
  Peak peak;
  std::pair<Index, Index> start;
  for (Index i = balance.planes().begin; i < balance.planes().end && peak.value <= limit; ++i) {
    for (Index first = 0; first < balance.plane_size(); first += stretch) {
      const double largest = largest_magnitude(ratios(i, first));
      if (largest <= peak.value) continue;
      peak.value = largest;
      start = {i, first};
    }
  }
  if (peak.value > 0) {
    const std::span<const double> values = ratios(start.first, start.second);
    const auto at =
        std::ranges::find_if(values, [&](double r) { return !(std::abs(r) < peak.value); });
    const Index position = start.second + (at - values.begin());
    const Shape index{start.first, position / shape[2], position % shape[2]};
    for (std::size_t a = 0; a < axes_.size(); ++a)
      peak.place.at(domain_.grid().axes[a].direction()) = axes_[a].row_positions[index.at(a)];
  }
  return highest(balance.comm(), peak);
}

}  // namespace divfree
