#include "divfree/run/memory.hpp"

#include <algorithm>

#include "divfree/base/error.hpp"
#include "divfree/base/memory_cap.hpp"
#include "divfree/solve/axis_modes.hpp"

namespace divfree {

MemoryLimit::MemoryLimit(const Comm& world) {
  const MemoryPool pool = smallest_memory_pool();
  const auto mark = static_cast<double>(std::filesystem::hash_value(pool.group));
  const auto sharers = std::ranges::count(world.node().concatenate({&mark, 1}), mark);
  bytes_ = -world.max(-std::min(pool.bytes / static_cast<double>(sharers), address_space_bytes()));
}

void MemoryLimit::require(double array_bytes) const {
  if (array_bytes + overhead <= bytes_) return;
  fail(
      "this job needs at least {:.3g} GB of memory on each rank, and each has {:.3g} GB. Ask for "
      "more, run it on "
      "more nodes, or check --axes",
      (array_bytes + overhead) / 1e9, bytes_ / 1e9);
}

double operator_bytes(const Grid& grid) {
  constexpr double for_each_point = 2700;  // Measured on 10⁶ × 4 grids.
  double bytes = 0;
  std::vector<double> dense_lengths{0, 0};
  for (const Axis& axis : grid.axes) {
    const auto length = static_cast<double>(axis.size());
    bytes += for_each_point * length;
    const bool is_walled = axis.sides == std::array{Side::wall, Side::wall};
    if (!axis.is_uniform() || !(axis.is_periodic() || is_walled)) dense_lengths.push_back(length);
  }
  // The longest is solved along, and LAPACK needs four matrices to diagonalise the next.
  std::ranges::sort(dense_lengths, std::greater());
  const double dense = std::min<double>(dense_lengths[1], AxisModes::longest_dense_axis);
  return bytes + 4 * sizeof(double) * dense * dense;
}

}  // namespace divfree
