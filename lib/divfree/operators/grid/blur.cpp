#include "divfree/operators/grid/blur.hpp"

#include <algorithm>
#include <utility>

namespace divfree {

Stencil gaussian(const Axis& axis, Index n) {
  // The filter (1, 2, 1) / 4, applied eight times. Each application adds 1/2 to the variance.
  const Index distinct = std::min(n, axis.size() - (axis.repeated_end ? 1 : 0));
  std::vector<Stencil::Entry> entries;
  for (Index i = 0; i < n; ++i) {
    for (const Index j : {i - 1, i, i, i + 1}) {
      const Index source =
          axis.is_periodic() ? (j + distinct) % distinct : std::clamp<Index>(j, 0, n - 1);
      entries.push_back({i, source, 0.25});
    }
  }
  Stencil filter(n, n, std::move(entries));
  for (int doubling = 0; doubling < 3; ++doubling) filter = filter * filter;
  return filter;
}

Blur::Blur(const Comm& comm, const Grid& grid, const Shape& shape) {
  for (const int a : grid.xyz_order()) {
    std::vector<Stencil> factors;
    for (int b = 0; b < grid.dimension(); ++b)
      factors.push_back(b == a ? gaussian(grid.axes[a], shape.at(a))
                               : Stencil::identity(shape.at(b)));
    along_axes_.emplace_back(comm, factors);
  }
}

Slab Blur::operator()(const Slab& values) const {
  Slab result(values.comm(), values.shape());
  Slab next(values.comm(), values.shape());
  for (const TensorProduct& filter : along_axes_) {
    filter.apply(&filter == along_axes_.data() ? values : result, next);
    std::swap(result, next);
  }
  return result;
}

}  // namespace divfree
