#include "divfree/operators/grid/schemes/scheme_operators.hpp"

#include "divfree/base/error.hpp"
#include "divfree/operators/point_weights.hpp"

namespace divfree {
namespace {

constexpr std::array builders{spectral_operator, central2_operator, central4_operator,
                              staggered_operator, box_operator};

}  // namespace

std::vector<AxisOperator> axis_operators(const Grid& grid, Scheme scheme, Norm norm) {
  if (grid.location == Location::faces && scheme != Scheme::staggered) {
    refuse("scheme {} is for values at nodes or centres, and these are on faces. Use {}",
           name(scheme), Option{"scheme", "staggered"});
  }
  std::vector<AxisOperator> operators;
  for (int a = 0; a < grid.dimension(); ++a) {
    operators.push_back(builders.at(static_cast<int>(scheme))(grid.axes[a], grid.location));
    if (norm == Norm::points) weigh_points_alike(operators.back(), grid, a);
  }
  return operators;
}

}  // namespace divfree
