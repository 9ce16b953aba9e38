#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "divfree/arrays/sparse_matrix.hpp"

namespace divfree {

/// One rank's rows of a symmetric matrix. Of the entries among this rank's own unknowns, only the
/// upper triangle is stored, since the speed of memory limits all work on them.
struct SymmetricRows {
  /// The number of an unknown on this rank.
  using Local = std::int32_t;
  /// An entry whose column is on another rank. That column's number is global.
  struct RemoteEntry {
    Local row;
    Index column;
    double value;
  };

  std::vector<double> diagonal;
  /// The entries to the right of the diagonal, in CSR form. A row's columns may be in any order.
  std::vector<Index> starts{0};
  std::vector<Local> columns;
  std::vector<double> values;
  std::vector<RemoteEntry> remote;  ///< These are in the order of their rows.

  [[nodiscard]] Local size() const { return static_cast<Local>(diagonal.size()); }
  /// Sums the local entries that a row has in the same column.
  void merge_duplicates();
  [[nodiscard]] SymmetricRows operator+(const SymmetricRows& other) const;
};

/// This rank's rows of a matrix that is symmetric.
[[nodiscard]] SymmetricRows symmetric_rows_of(const SparseMatrix& matrix);

/// A diag(d) Aᵀ, where the rows of A count as empty unless `keeps_row` is positive. It takes a
/// fraction of the time and the memory of SparseMatrix::weighted_product. Collective.
[[nodiscard]] SymmetricRows weighted_square(const SparseMatrix& a, std::span<const double> d,
                                            std::span<const double> keeps_row);

}  // namespace divfree
