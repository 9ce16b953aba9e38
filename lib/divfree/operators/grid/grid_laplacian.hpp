#pragma once

#include <algorithm>

#include "divfree/operators/grid/grid_divergence.hpp"
#include "divfree/operators/laplacian.hpp"

namespace divfree {

/// The Laplacian of a whole box, which is a sum of tensor products; see AxisOperator::stiffness.
class GridLaplacian final : public Laplacian {
public:
  /// The divergence must outlive it.
  explicit GridLaplacian(const GridDivergence& divergence) : divergence_(divergence) {}

  [[nodiscard]] LaplacianStructure structure() const override {
    return {
        .box_axes = divergence_.axes(),
        .is_box = true,
        .has_inexact_matrix = std::ranges::any_of(divergence_.axes(), &AxisOperator::has_pole_row)};
  }
  [[nodiscard]] Slab make_vector() const override { return divergence_.make_balance(); }
  void apply(const Slab& x, Slab& product) const override;
  [[nodiscard]] SparseMatrix assemble() const override;
  [[nodiscard]] std::span<const double> inverse_diagonal() const override { return {}; }

private:
  const GridDivergence& divergence_;
};

}  // namespace divfree
