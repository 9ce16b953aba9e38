#pragma once

#include <span>
#include <vector>

#include "divfree/base/index.hpp"

namespace divfree {

/// A square matrix on one rank, with no entry more than `reach` places from the diagonal. It need
/// not be definite.
class BandMatrix {
public:
  /// Makes a matrix of zeros.
  BandMatrix(Index size, Index reach);

  double& operator()(Index row, Index column) {
    return entries_[column * height() + 2 * reach_ + row - column];
  }

  /// Replaces the entries by LU factors, with row pivoting.
  void factorise();
  /// Replaces a right-hand side by the solution, which is not finite if the matrix is singular.
  void solve(std::span<double> values) const;

private:
  /// The stored length of a column in LAPACK's layout: 2 · reach + 1 diagonals, and another `reach`
  /// that pivoting fills.
  [[nodiscard]] Index height() const { return 3 * reach_ + 1; }

  Index size_, reach_;
  std::vector<double> entries_;
  std::vector<int> pivots_;
};

}  // namespace divfree
