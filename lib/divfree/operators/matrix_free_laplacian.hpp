#pragma once

#include <cstdint>

#include "divfree/operators/weights_and_fixed_values.hpp"

namespace divfree {

/// D C Dᵀ for a 3-D mesh with values on nodes, as a sum over the nodes j of cⱼ Dⱼ Dⱼᵀ.
///
/// The product reaches neighbours of neighbours, so it has twice the bytes of its factor, and takes
/// longer to form than a solve does. Only the rim is multiplied out: the nodes on slip walls, whose
/// C is no scalar, and those that reach the rows of several ranks. Functions are collective.
class MatrixFreeLaplacian {
public:
  using Vector = std::vector<double>;

  explicit MatrixFreeLaplacian(const Discretisation& parts);

  /// Call before the first product, and whenever the medium has changed.
  void set_compliance(const WeightsAndFixedValues& holds);

  void multiply(std::span<const double> x, std::span<double> y) const;
  [[nodiscard]] Vector diagonal() const;

private:
  /// For each node inside the rim, its rows and their entries of D.
  std::vector<Index> starts_{0};
  std::vector<std::uint32_t> rows_;
  std::vector<Point> entries_;
  Vector compliances_;
  std::optional<SparseMatrix> from_values_;  ///< Takes each of those nodes' value from its owner.

  std::optional<SparseMatrix> rim_divergence_;
  std::optional<SparseMatrix> rim_;
};

}  // namespace divfree
