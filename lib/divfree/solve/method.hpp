#pragma once

#include "divfree/operators/laplacian.hpp"

namespace divfree {

/// The ways to solve with a Laplacian. A later one costs more to set up, and copes with more.
enum class Method {
  transforms,             ///< The box's direct solver, which transforms along each axis.
  krylov_and_transforms,  ///< Conjugate gradients (CG), preconditioned by the box's direct solver.
  diagonal,               ///< CG, preconditioned by the diagonal of the matrix.
  aggregation,            ///< CG, preconditioned by this library's own multigrid.
  multigrid,              ///< CG, preconditioned by the algebraic multigrid of hypre or PETSc.
  factorisation,          ///< CG, preconditioned by a sparse Cholesky factor.
};

/// The method that is likely to be the fastest.
[[nodiscard]] Method choose_method(const LaplacianStructure& structure);

/// The number of iterations after which a method should give way to its `fallback`, or 0 if
/// nothing can replace it.
[[nodiscard]] int trial_iterations(Method method, const LaplacianStructure& structure,
                                   Index unknowns);
[[nodiscard]] Method fallback(Method method, const LaplacianStructure& structure);

/// The method that copes best with very thin cells, among those that fit in memory.
[[nodiscard]] Method most_robust_method(Index unknowns);

}  // namespace divfree
