#pragma once

#include <vector>

#include "divfree/arrays/sparse_matrix.hpp"
#include "divfree/check/verdict.hpp"
#include "divfree/operators/sparse_constraint.hpp"

namespace divfree {

/// Measures the flow through the walls, where values lie on them. A balance takes those values as
/// they are, since a projection has set them to 0, and so it cannot show that flow.
class WallFlux {
public:
  /// Collective.
  explicit WallFlux(const Discretisation& parts);

  /// The mean of |u · n| over the walls, divided by `speed`, less what their bends explain. The
  /// floor allows as much again. The constraint must be made of the same parts. Collective.
  [[nodiscard]] Measured measure(const SparseConstraint& constraint, const Field& flow,
                                 double speed) const;

private:
  /// The sum of the magnitudes of the pieces that are on walls. Collective.
  [[nodiscard]] double gross(const std::vector<double>& pieces) const;

  Comm comm_;
  std::vector<Discretisation::Role> roles_;
  SparseMatrix pieces_;  ///< Takes a flow to its flux through each piece of a side.
  std::vector<bool> is_on_wall_;
  double area_ = 0;
};

}  // namespace divfree
