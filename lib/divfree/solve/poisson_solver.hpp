#pragma once

#include <memory>
#include <string>

#include "divfree/operators/constraint.hpp"

namespace divfree {

/// Whether PETSc's options database may choose the method.
enum class PetscOptions { obeyed, ignored };

/// Solves (D W⁻¹ Dᵀ) λ = b with a PETSc KSP.
///
/// The constraint says which method suits it, and the transform solver serves as a shell
/// preconditioner. Asking for another with -pc_type assembles the matrix and runs CG.
class PoissonSolver {
public:
  /// Sets up once, for any number of solves. The constraint must outlive it. Collective.
  explicit PoissonSolver(const Constraint& constraint, PetscOptions options = PetscOptions::obeyed);
  PoissonSolver(const PoissonSolver&) = delete;
  PoissonSolver& operator=(const PoissonSolver&) = delete;
  ~PoissonSolver();

  /// Sets up again, after the constraint's medium has changed. Collective.
  void refresh();

  /// @throws Error if PETSc's indices cannot count that many unknowns.
  static void require_index_range(double unknowns);
  /// Whether the options database asks for a method that needs the matrix.
  [[nodiscard]] static bool matrix_requested();

  /// "direct", or the Krylov method and its preconditioner, such as "cg+hypre".
  [[nodiscard]] std::string name() const;

  /// Returns the number of iterations. Collective.
  /// @throws Error if the method breaks down or does not converge.
  int solve(const Slab& balance, Slab& multiplier, const SolveGoal& goal);

private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace divfree
