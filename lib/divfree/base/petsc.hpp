#pragma once

// Internal: only sources that call PETSc include this.

#include <petscksp.h>

#include "divfree/base/error.hpp"
#include "divfree/base/handle.hpp"

namespace divfree::petsc {

using Vector = Handle<Vec, VecDestroy>;
using Matrix = Handle<Mat, MatDestroy>;
using Solver = Handle<KSP, KSPDestroy>;

/// While one lives, PETSc keeps its message for `check` and prints no stack trace.
class QuietErrors {
public:
  QuietErrors();
  QuietErrors(const QuietErrors&) = delete;
  QuietErrors& operator=(const QuietErrors&) = delete;
  ~QuietErrors();
};

/// Throws PETSc's own message as an Error.
void check(PetscErrorCode status, ExitCode code = ExitCode::failure);

}  // namespace divfree::petsc
