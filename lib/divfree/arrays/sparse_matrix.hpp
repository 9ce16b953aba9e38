#pragma once

#include <memory>
#include <span>
#include <vector>

#include "divfree/base/comm.hpp"
#include "divfree/base/index.hpp"

struct _p_Mat;  // PETSc's, whose header is slow to compile.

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
  /// Sorts what was added since the last row, sums repeats and drops zeros.
  void end_row();
  /// Forgets what was added since the last row.
  void clear_row();
};

/// A matrix whose rows are shared among ranks. Copies share their entries. All is collective.
class SparseMatrix {
public:
  /// `local_columns` is the length of this rank's part of the vectors that it multiplies.
  SparseMatrix(const Comm& comm, const SparseRows& rows, Index local_columns);

  [[nodiscard]] Index local_rows() const;
  void multiply(std::span<const double> x, std::span<double> y) const;
  [[nodiscard]] std::vector<double> operator*(std::span<const double> x) const;
  [[nodiscard]] std::vector<double> transposed_times(std::span<const double> y) const;

  /// A diag(d) Bᵀ, where this is A.
  [[nodiscard]] SparseMatrix weighted_product(std::span<const double> d,
                                              const SparseMatrix& b) const;
  [[nodiscard]] SparseMatrix operator-(const SparseMatrix& other) const;
  [[nodiscard]] std::vector<double> diagonal() const;
  /// Multiplies row and column i of a square matrix by dᵢ.
  void scale_symmetrically(std::span<const double> d);

  [[nodiscard]] _p_Mat* petsc() const { return matrix_.get(); }

private:
  explicit SparseMatrix(_p_Mat* owned);
  std::shared_ptr<_p_Mat> matrix_;
};

/// The rank that should hold each vertex of a graph, whose rows the ranks pass in even shares.
/// PT-Scotch keeps the cut small; without it, the shares stay. Collective; every rank gets the
/// whole answer.
[[nodiscard]] std::vector<double> partition_graph(const Comm& comm, const SparseRows& neighbours);

}  // namespace divfree
