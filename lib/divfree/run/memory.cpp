#include "divfree/run/memory.hpp"

#include <algorithm>

#include <sys/resource.h>
#include <unistd.h>

#include "divfree/base/error.hpp"
#include "divfree/solve/axis_modes.hpp"

namespace divfree {

MemoryLimit::MemoryLimit(const Comm& world) {
  rlimit own{};
  getrlimit(RLIMIT_AS, &own);
  const double node =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGE_SIZE));
  bytes_ = -world.max(-std::min(node / world.node().size(), static_cast<double>(own.rlim_cur)));
}

void MemoryLimit::require(double array_bytes) const {
  if (array_bytes + overhead <= bytes_) return;
  fail(
      "this job needs at least {:.3g} GB of memory on each rank, and each has {:.3g} GB. Run it on "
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
