#include "divfree/base/error.hpp"
#include "divfree/operators/grid/schemes/collocated.hpp"
#include "divfree/operators/grid/schemes/scheme_operators.hpp"

namespace divfree {
namespace {

std::vector<std::vector<double>> divided(std::vector<std::vector<double>> rows, double divisor) {
  for (auto& row : rows) {
    for (double& value : row) value /= divisor;
  }
  return rows;
}

// The derivative is H⁻¹ Q, where Q is the difference and H the diagonal matrix of the weights. Each
// set of end rows below is the only one on four points that differentiates quadratics exactly and
// sums by parts. That means Q + Qᵀ = −eeᵀ at the low side, where e is `side_value`.

CentralDifference on_nodes() {
  return {.interior = {2.0 / 3, -1.0 / 12},
          .end_rows = divided(
              {{-48, 59, -8, -3}, {-59, 0, 59}, {8, -59, 0, 59, -8}, {3, 0, -59, 0, 64, -8}}, 96),
          .end_weights = {17.0 / 48, 59.0 / 48, 43.0 / 48, 49.0 / 48},
          .side_value = {1},
          .side_shares = {1}};
}

CentralDifference on_centres() {
  const std::vector parabola{15.0 / 8, -10.0 / 8, 3.0 / 8};
  return {.interior = {2.0 / 3, -1.0 / 12},
          .end_rows = divided({{-1350, 1885, -586, 51},
                               {-85, -600, 885, -200},
                               {46, -525, -54, 597, -64},
                               {-51, 200, -597, 0, 512, -64}},
                              768),
          .end_weights = {433.0 / 384, 285.0 / 384, 451.0 / 384, 367.0 / 384},
          .side_value = parabola,
          .side_shares = parabola};
}

}  // namespace

AxisOperator central4_operator(const Axis& axis, Location location) {
  if (!axis.is_uniform()) {
    refuse("scheme central4 needs uniform axes, and axis {} is stretched. Use {}", axis.letter(),
           Option{"scheme", "central2"});
  }
  // Each side has four rows of its own.
  if (!axis.is_periodic()) require_points(axis, 8, "scheme central4");
  return central_operator(axis, location, location == Location::nodes ? on_nodes() : on_centres());
}

}  // namespace divfree
