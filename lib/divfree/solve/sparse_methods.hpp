#pragma once

#include <span>

// What the solvers share in their use of PETSc. This header is not installed.

#include <string>
#include <vector>

#include "divfree/arrays/field.hpp"
#include "divfree/base/petsc.hpp"
#include "divfree/solve/method.hpp"

namespace divfree {

/// Chooses PETSc's preconditioner for an assembled, positive definite matrix. `method` must be the
/// diagonal, multigrid or a factorisation.
void set_preconditioner(PC pc, Method method);

/// Sets a solver up. Collective.
/// @throws Error if its factorisation runs out of memory, which PETSc itself would only report
///         later, as a failure to converge. Any other error of PETSc gets the exit code `code`.
void set_up_solver(KSP solver, ExitCode code = ExitCode::failure);

/// While it lives, PETSc's options database has this library's settings for hypre and MUMPS,
/// except where the user has given others.
class DefaultOptions {
public:
  /// The settings get the options prefix of the solver that will read them.
  explicit DefaultOptions(KSP solver);
  DefaultOptions(const DefaultOptions&) = delete;
  DefaultOptions& operator=(const DefaultOptions&) = delete;
  ~DefaultOptions();

private:
  std::vector<std::string> names_;
};

/// A PETSc vector that uses the slab's own memory.
[[nodiscard]] petsc::Vector vector_view(const Slab& slab);

/// Calls work(x's values, y's values), which must set all of the latter.
template <class Work>
void with_values(Vec x, Vec y, const Work& work) {
  PetscInt size = 0;
  const PetscScalar* from = nullptr;
  PetscScalar* to = nullptr;
  petsc::check(VecGetLocalSize(x, &size));
  petsc::check(VecGetArrayRead(x, &from));
  petsc::check(VecGetArrayWrite(y, &to));
  work(std::span(from, size), std::span(to, size));
  petsc::check(VecRestoreArrayWrite(y, &to));
  petsc::check(VecRestoreArrayRead(x, &from));
}

}  // namespace divfree
