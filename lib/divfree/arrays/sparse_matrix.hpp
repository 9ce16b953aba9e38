#pragma once

#include <memory>
#include <span>
#include <vector>

#include "divfree/base/comm.hpp"
#include "divfree/base/index.hpp"

struct _p_Mat;  // PETSc's matrix is declared here because its header is slow to compile.

namespace divfree {

/// This rank's rows of a sparse matrix, in CSR form with global columns.
struct SparseRows {
  std::vector<Index> starts{0};
  std::vector<Index> columns;
  std::vector<double> values;

  [[nodiscard]] Index size() const { return std::ssize(starts) - 1; }
  void reserve(Index entries) {
    columns.reserve(entries);
    values.reserve(entries);
  }
  void add(Index column, double value) {
    columns.push_back(column);
    values.push_back(value);
  }
  /// Ends the current row: sorts its entries, sums those in the same column, and drops zeros.
  void end_row();
  /// Discards the entries of the current row.
  void clear_row();
};

/// A matrix whose rows are shared among ranks. Copies share their entries. Every operation is
/// collective.
class SparseMatrix {
public:
  /// `local_columns` is the length of this rank's part of the vectors that it multiplies.
  SparseMatrix(const Comm& comm, const SparseRows& rows, Index local_columns);

  [[nodiscard]] Index local_rows() const;
  void multiply(std::span<const double> x, std::span<double> y) const;
  [[nodiscard]] std::vector<double> operator*(std::span<const double> x) const;
  [[nodiscard]] std::vector<double> transposed_times(std::span<const double> y) const;

  /// Returns A diag(d) Bᵀ, where A is this matrix.
  [[nodiscard]] SparseMatrix weighted_product(std::span<const double> d,
                                              const SparseMatrix& b) const;
  [[nodiscard]] SparseMatrix operator-(const SparseMatrix& other) const;
  [[nodiscard]] std::vector<double> diagonal() const;
  /// The matrix must have a place for each diagonal entry, as its product with itself has.
  void add_to_diagonal(std::span<const double> d);
  /// Multiplies row and column i of a square matrix by dᵢ.
  void scale_symmetrically(std::span<const double> d);

  [[nodiscard]] _p_Mat* petsc() const { return matrix_.get(); }

private:
  explicit SparseMatrix(_p_Mat* owned);
  std::shared_ptr<_p_Mat> matrix_;
};

}  // namespace divfree
