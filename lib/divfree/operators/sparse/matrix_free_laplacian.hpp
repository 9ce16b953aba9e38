#pragma once

#include <optional>
#include <span>
#include <vector>

#include "divfree/operators/sparse/node_terms.hpp"
#include "divfree/operators/sparse/row_aggregates.hpp"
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

  MatrixFreeLaplacian(const Discretisation& parts, const WeightsAndFixedValues& weights_and_fixed);

  /// Call this whenever the medium has changed.
  void set_weights(const WeightsAndFixedValues& weights_and_fixed);

  /// Sets y = L x. The two must not overlap.
  void multiply(std::span<const double> x, std::span<double> y) const;
  [[nodiscard]] Vector diagonal() const;

  /// Some aggregates of the rows, and Pᵀ L P, where P gives each row the value of its aggregate.
  struct CoarseLevel {
    RowAggregates aggregates;
    SparseMatrix matrix;
  };
  /// A row for which the given diagonal of L is 0 joins no aggregate.
  [[nodiscard]] CoarseLevel coarse_level(std::span<const double> diagonal) const;

private:
  Comm comm_;
  Index rows_;
  NodeTerms inner_;
  /// The parts of the rim's Dⱼ in this rank's rows. They only guide the choice of aggregates.
  NodeTerms rim_;
  /// Fetches one number for each node of `inner_`, and then of `rim_`, from the rank that owns its
  /// values.
  std::optional<SparseMatrix> from_values_;

  std::optional<SparseMatrix> rim_divergence_;
  std::optional<SparseMatrix> rim_laplacian_;
};

}  // namespace divfree
