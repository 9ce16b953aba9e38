#pragma once

#include <memory>
#include <span>
#include <vector>

#include "divfree/operators/sparse/matrix_free_laplacian.hpp"

namespace divfree {

/// An additive multilevel preconditioner for a MatrixFreeLaplacian.
///
/// On a level with the matrix A, it is (diag A)⁻¹ + P B Pᵀ. Here P gives each row the value of its
/// aggregate (see RowAggregates), and B is the preconditioner of the next level, whose matrix is
/// Pᵀ A P. The last level is factorised. No level multiplies by its matrix, so an iteration costs
/// little more than with the diagonal alone. Every function is collective.
class Multilevel {
public:
  using Vector = std::vector<double>;

  /// It preconditions L + shift · diagonal. The diagonal is that of L, with 0 for empty rows.
  Multilevel(const Comm& comm, const MatrixFreeLaplacian& laplacian, const Vector& diagonal,
             double shift);
  Multilevel(const Multilevel&) = delete;
  Multilevel& operator=(const Multilevel&) = delete;
  ~Multilevel();

  /// Sets y to a level's preconditioner times the residual. The finest level is 0.
  void apply(std::span<const double> residual, std::span<double> y, std::size_t level = 0);

private:
  struct Level {
    Vector inverse_diagonal;
    RowAggregates aggregates;
    Vector coarse_residual, coarse_solution;
  };
  struct Factorised;

  void add_level(const Vector& diagonal, double weight, RowAggregates aggregates);

  std::vector<Level> levels_;
  std::unique_ptr<Factorised> factorised_;
};

}  // namespace divfree
