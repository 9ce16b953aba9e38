#include "divfree/operators/grid/schemes/scheme_operators.hpp"

#include "divfree/base/error.hpp"
#include "divfree/operators/grid/latitude_axis.hpp"
#include "divfree/operators/grid/radial_axis.hpp"
#include "divfree/operators/point_weights.hpp"

namespace divfree {
namespace {

constexpr std::array builders{spectral_operator, central2_operator, central4_operator,
                              staggered_operator, box_operator};

}  // namespace

AxisOperator planar_operator(const Axis& axis, Location location, Scheme scheme) {
  return builders.at(static_cast<int>(scheme))(axis, location);
}

std::vector<AxisOperator> axis_operators(const Grid& grid, Scheme scheme, Norm norm) {
  if (grid.location == Location::faces && scheme != Scheme::staggered) {
    refuse("scheme {} is for values at nodes or centres, and these are on faces. Use {}",
           name(scheme), Option{"scheme", "staggered"});
  }
  std::vector<AxisOperator> operators;
  for (int a = 0; a < grid.dimension(); ++a) {
    const FlatOperator flat = builders.at(static_cast<int>(scheme));
    const bool is_latitude = grid.metric.is_sphere() && grid.is_curved_along(a);
    operators.push_back(is_latitude          ? latitude_operator(grid, scheme, flat)
                        : is_radius(grid, a) ? radial_operator(grid.axes[a], grid.location, scheme)
                                             : flat(grid.axes[a], grid.location));
    if (norm_on(grid.metric, norm) == Norm::points) weigh_points_alike(operators.back(), grid, a);
  }
  return operators;
}

}  // namespace divfree
