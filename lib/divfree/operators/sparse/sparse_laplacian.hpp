#pragma once

#include <optional>
#include <span>
#include <vector>

#include "divfree/operators/laplacian.hpp"
#include "divfree/operators/sparse/matrix_free_laplacian.hpp"
#include "divfree/operators/sparse/sparse_divergence.hpp"

namespace divfree {

/// The Laplacian of a Discretisation. Every function is collective.
class SparseLaplacian final : public Laplacian {
public:
  using Vector = std::vector<double>;

  /// The other parts must outlive it.
  SparseLaplacian(Discretisation& from, const SparseNorm& norm,
                  const WeightsAndFixedValues& weights_and_fixed,
                  const SparseDivergence& divergence);
  /// Call this after the other parts have taken a new medium.
  void follow_medium();

  [[nodiscard]] LaplacianStructure structure() const override;
  [[nodiscard]] Slab make_vector() const override { return divergence_.make_balance(); }
  void apply(const Slab& x, Slab& product) const override;
  [[nodiscard]] SparseMatrix assemble() const override;
  [[nodiscard]] SymmetricRows symmetric_rows() const override;
  [[nodiscard]] const MatrixFreeLaplacian* matrix_free() const override {
    return matrix_free_ ? &*matrix_free_ : nullptr;
  }
  [[nodiscard]] Vector matrix_free_diagonal() const override;
  [[nodiscard]] std::span<const double> inverse_diagonal() const override {
    return inverse_diagonal_;
  }

  /// 1 for each row that a free value can change, and 0 for the others, which are called dead.
  [[nodiscard]] const Vector& live_rows() const { return live_rows_; }
  /// How far z is from a null vector: the largest entry of Dᵀ z on the free values, over the size
  /// that it would have for a rough z. Thin cells and the weights can make a smooth mode's
  /// eigenvalue as small as rounding, but they leave this measure alone. It is available only if
  /// the Discretisation does not know all its null vectors.
  [[nodiscard]] double distance_from_null(const Vector& z) const;

private:
  /// The diagonal of L, given the entries of D.
  [[nodiscard]] Vector diagonal_of(const SparseRows& entries, const FlatLayout& layout) const;
  void find_dead_rows(const SparseRows& entries, const FlatLayout& layout);

  const SparseNorm& norm_;
  const WeightsAndFixedValues& weights_and_fixed_;
  const SparseDivergence& divergence_;
  int mesh_dimension_;
  std::optional<Vector> smooth_amplitudes_;
  std::optional<MatrixFreeLaplacian> matrix_free_;
  Vector live_rows_;
  Vector column_norms_;  ///< The Euclidean norm of each column of D.
  Vector inverse_diagonal_;
};

}  // namespace divfree
