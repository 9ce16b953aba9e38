#include "divfree/operators/grid/schemes/collocated.hpp"
#include "divfree/operators/grid/schemes/scheme_operators.hpp"

namespace divfree {

/// The velocity on a face is the mean of the values on its two sides. On a side of the box it is
/// the end node's value, or a linear extrapolation from the first two centres.
AxisOperator central2_operator(const Axis& axis, Location location) {
  const CentralDifference nodes{.interior = {0.5},
                                .end_rows = {{-0.5, 0.5}},
                                .end_weights = {0.5},
                                .side_value = {1},
                                .side_shares = {1}};
  const CentralDifference centres{.interior = {0.5},
                                  .end_rows = {{-1, 1}},
                                  .end_weights = {1},
                                  .side_value = {1.5, -0.5},
                                  .side_shares = {1}};
  return central_operator(axis, location, location == Location::nodes ? nodes : centres);
}

}  // namespace divfree
