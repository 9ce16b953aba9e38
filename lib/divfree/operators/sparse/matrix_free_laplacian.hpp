#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "divfree/operators/sparse/weights_and_fixed_values.hpp"

namespace divfree {

/// Applies the Laplacian of a 3-D mesh with values on nodes, without forming its matrix.
///
/// It is the sum over the nodes j of cⱼ Dⱼ Dⱼᵀ, where Dⱼ is the node's three columns of D and cⱼ
/// its inverse weight. The matrix would reach neighbours of neighbours, so it would have twice the
/// bytes of D, and take longer to form than a solve does. Only the terms of the rim are multiplied
/// out. The rim is the nodes on slip walls, whose cⱼ is not a scalar, and the nodes that reach the
/// rows of several ranks. Every function is collective.
class MatrixFreeLaplacian {
public:
  using Vector = std::vector<double>;

  explicit MatrixFreeLaplacian(const Discretisation& parts);

  /// Call this before the first product, and whenever the medium has changed.
  void set_weights(const WeightsAndFixedValues& weights_and_fixed);

  /// Sets y = L x. The two must not overlap.
  void multiply(std::span<const double> x, std::span<double> y) const;
  [[nodiscard]] Vector diagonal() const;

private:
  /// The nodes that are not on the rim, in compressed form. Node j reaches the local rows
  /// rows_[starts_[j]] up to rows_[starts_[j + 1]], and `entries_` has its entries of D there.
  std::vector<Index> starts_{0};
  std::vector<std::uint32_t> rows_;
  std::vector<Point> entries_;
  Vector inverse_weights_;
  /// Fetches one number for each of those nodes from the rank that owns its values.
  std::optional<SparseMatrix> from_values_;

  std::optional<SparseMatrix> rim_divergence_;
  std::optional<SparseMatrix> rim_laplacian_;
};

}  // namespace divfree
