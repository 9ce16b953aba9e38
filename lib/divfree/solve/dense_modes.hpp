#pragma once

#include <vector>

#include "divfree/arrays/dense_basis.hpp"
#include "divfree/operators/grid/axis_operator.hpp"

namespace divfree {

/// A basis V of eigenvectors, and the diagonals of VᵀAV and VᵀMV for the stiffness A and the mass
/// M. The entries of null modes are exactly 0.
struct DenseModes {
  DenseBasis basis;
  std::vector<double> stiffness;
  std::vector<double> mass;
};

/// Diagonalises any axis. If it looks the same from both ends, its modes are even or odd.
/// @throws Error if LAPACK fails.
[[nodiscard]] DenseModes dense_modes(const AxisOperator& axis);

}  // namespace divfree
