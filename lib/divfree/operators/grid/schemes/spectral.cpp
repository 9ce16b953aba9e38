#include "divfree/operators/grid/schemes/collocated.hpp"
#include "divfree/operators/grid/schemes/scheme_operators.hpp"

namespace divfree {

/// The Fourier derivative on a uniform periodic axis, and central2 on any other.
AxisOperator spectral_operator(const Axis& axis, Location location) {
  if (!has_fourier_modes(axis)) return central2_operator(axis, location);
  AxisOperator op = periodic_points(axis, location);
  op.spectral = true;
  if (op.rows() % 2 == 0) op.checkerboard = alternating(op.rows());
  return op;
}

}  // namespace divfree
