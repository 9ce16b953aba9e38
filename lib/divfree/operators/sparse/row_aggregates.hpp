#pragma once

#include <span>
#include <vector>

#include "divfree/arrays/sparse_matrix.hpp"
#include "divfree/operators/sparse/node_terms.hpp"

namespace divfree {

/// Groups a rank's rows of a mesh's Laplacian L, so that the modes which the diagonal is slow to
/// solve for are nearly constant on each group. Below, P gives each row the value of its aggregate.
///
/// Those modes are the smooth ones and, where the tetrahedra come from a lattice, some
/// checkerboards. An aggregate is therefore not a solid lump, but some near rows of one colour.
class RowAggregates {
public:
  using Local = NodeTerms::Local;
  static constexpr Local none = -1;

  /// L is the sum of the terms. A row for which its diagonal is 0 joins no aggregate.
  RowAggregates(std::span<const TermsByRow> terms, std::span<const double> diagonal);
  /// Here L is the matrix of an earlier set of aggregates. Collective.
  explicit RowAggregates(const SparseMatrix& matrix);

  [[nodiscard]] Local size() const { return size_; }
  /// A row's aggregate, or `none`.
  [[nodiscard]] Local of(std::size_t row) const { return of_row_[row]; }
  /// Sets sums = Pᵀ values.
  void sum(std::span<const double> values, std::span<double> sums) const;

  /// Pᵀ A P, for a symmetric matrix A. Collective.
  [[nodiscard]] SparseMatrix coarse_matrix(const Comm& comm, const SparseMatrix& matrix) const;
  /// The same, where A is the sum of the terms.
  [[nodiscard]] SparseMatrix coarse_matrix(const Comm& comm, const TermsByRow& terms) const;

private:
  [[nodiscard]] std::vector<std::vector<Local>> members() const;

  std::vector<Local> of_row_;
  Local size_ = 0;
};

}  // namespace divfree
