#include "divfree/check/mass/regions.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "divfree/check/extent.hpp"

namespace divfree {
namespace {

/// By the number of dimensions.
constexpr std::array<int, 3> most_blocks_along_axis{32, 12, 6};
constexpr double least_rows_across_block = 3;

Blocks cut_into_blocks(const Discretisation& parts) {
  const Comm& comm = parts.layout.comm();
  std::array<Extent, 3> box;
  double rows = 0;
  for (const Discretisation::Row& row : parts.rows) {
    if (!(row.volume > 0)) continue;
    rows += 1;
    for (int d = 0; d < 3; ++d) box.at(d).add({row.place.at(d), row.place.at(d)});
  }
  const int dimension = parts.layout.components();
  const double across = std::pow(comm.sum(rows), 1.0 / dimension) / least_rows_across_block;
  const int count = std::clamp(static_cast<int>(std::lround(across)), 1,
                               most_blocks_along_axis.at(dimension - 1));
  Blocks blocks;
  for (int d = 0; d < 3; ++d) {
    const Extent extent = box.at(d).over_all_ranks(comm);
    if (extent.width() == 0) continue;
    blocks.low.at(d) = extent.low;
    blocks.counts.at(d) = count;
    blocks.widths.at(d) = extent.width() / count;
  }
  return blocks;
}

}  // namespace

int Blocks::number_at(const Point& place) const {
  int number = 0;
  for (int d = 0; d < 3; ++d) {
    const double steps = counts.at(d) == 1 ? 0 : (place.at(d) - low.at(d)) / widths.at(d);
    number = number * counts.at(d) + static_cast<int>(std::clamp(steps, 0.0, counts.at(d) - 1.0));
  }
  return number;
}

Point Blocks::centre(int number) const {
  Point place{};
  for (int d = 2; d >= 0; --d) {
    place.at(d) = low.at(d) + (number % counts.at(d) + 0.5) * widths.at(d);
    number /= counts.at(d);
  }
  return place;
}

BlockRegions::BlockRegions(const Discretisation& parts)
    : blocks_(cut_into_blocks(parts)), volumes_(blocks_.size()) {
  for (Index r = 0; r < std::ssize(parts.rows); ++r) {
    const Discretisation::Row& row = parts.rows[r];
    const int region = row.volume > 0 ? blocks_.number_at(row.place) : 0;
    if (runs_.empty() || runs_.back().region != region) runs_.push_back({region});
    runs_.back().end = r + 1;
    volumes_[region] += row.volume;
  }
  parts.layout.comm().sum_each(volumes_);
  // The sliver that an obstacle leaves of a block is too small to average any error away.
  const double least = std::ranges::max(volumes_) / 3;
  for (double& volume : volumes_) volume = std::max(volume, least);
}

std::vector<double> BlockRegions::means(const Slab& integrals) const {
  std::vector<double> sums(volumes_.size());
  const double* values = integrals.values().data();
  Index begin = 0;
  for (const auto& [region, end] : runs_) {
    sums[region] += std::reduce(values + begin, values + end);
    begin = end;
  }
  integrals.comm().sum_each(sums);
  for (std::size_t j = 0; j < sums.size(); ++j) sums[j] = sums[j] == 0 ? 0 : sums[j] / volumes_[j];
  return sums;
}

}  // namespace divfree
