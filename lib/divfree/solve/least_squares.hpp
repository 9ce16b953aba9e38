#pragma once

#include <memory>
#include <vector>

#include "divfree/arrays/sparse_matrix.hpp"

namespace divfree {

/// Minimises ‖A x − b‖ with a sparse Cholesky factor of AᵀA, which suits 2-D problems.
/// Every function is collective.
class LeastSquares {
public:
  /// The columns of A must be independent.
  explicit LeastSquares(SparseMatrix matrix);

  /// Returns x, and leaves b − A x in b.
  /// @throws Error if the factorisation fails.
  [[nodiscard]] std::vector<double> solve(std::vector<double>& b) const;

private:
  struct Factor;
  SparseMatrix matrix_;
  std::shared_ptr<Factor> factor_;
};

}  // namespace divfree
