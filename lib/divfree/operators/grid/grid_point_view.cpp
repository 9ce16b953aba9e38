#include "divfree/operators/grid/grid_point_view.hpp"

#include <algorithm>
#include <functional>

namespace divfree {
namespace {

std::vector<Stencil> for_each_axis(std::span<const AxisOperator> axes,
                                   const std::function<Stencil(const AxisOperator&)>& factor) {
  std::vector<Stencil> factors(axes.size());
  std::ranges::transform(axes, factors.begin(), factor);
  return factors;
}

/// Divides each row by its width, and takes the result to the points.
Stencil per_width(const AxisOperator& axis) {
  return axis.rows_to_points * Stencil::diagonal(axis.inverse_row_widths());
}

}  // namespace

GridPointView::GridPointView(const Comm& comm, std::span<const AxisOperator> axes)
    : divergence_(comm, for_each_axis(axes, per_width)),
      multiplier_(comm, for_each_axis(axes, &AxisOperator::rows_to_points)) {
  for (const AxisOperator& own : axes) {
    components_.emplace_back(comm, for_each_axis(axes, [&](const AxisOperator& axis) {
                               return &axis == &own ? axis.normal_to_points
                                                    : Stencil::identity(axis.area.columns());
                             }));
  }
}

}  // namespace divfree
