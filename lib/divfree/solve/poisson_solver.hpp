#pragma once

#include <memory>
#include <string>

#include "divfree/operators/laplacian.hpp"

namespace divfree {

/// Whether PETSc's options database may choose the method.
enum class PetscOptions { obeyed, ignored };

/// Solves L λ = b for the Laplacian of a constraint, with one of PETSc's Krylov solvers.
///
/// It starts with the method that `choose_method` gives, and moves on to a more robust one if that
/// proves too slow. If the user names a preconditioner with PETSc's option -pc_type, the matrix is
/// assembled and that preconditioner is used with conjugate gradients.
class PoissonSolver {
public:
  /// Sets up once, for any number of solves. The Laplacian must outlive it. Collective.
  explicit PoissonSolver(const Laplacian& laplacian, PetscOptions options = PetscOptions::obeyed);
  PoissonSolver(const PoissonSolver&) = delete;
  PoissonSolver& operator=(const PoissonSolver&) = delete;
  ~PoissonSolver();

  /// Sets up again, after the constraint's medium has changed. Collective.
  void refresh();

  /// @throws Error if PETSc's indices cannot count that many unknowns.
  static void require_index_range(double unknowns);
  /// Whether PETSc's options ask for a method that needs the assembled matrix.
  [[nodiscard]] static bool matrix_requested();

  /// "direct", or the Krylov method and its preconditioner, such as "cg+hypre".
  [[nodiscard]] std::string name() const;

  /// Solves until the goal is met, and returns the number of iterations. Collective.
  /// @throws Error if the method breaks down or does not converge.
  int solve(const Slab& balance, Slab& multiplier, const SolveGoal& goal);

private:
  class Krylov;
  std::unique_ptr<Krylov> krylov_;
};

}  // namespace divfree
