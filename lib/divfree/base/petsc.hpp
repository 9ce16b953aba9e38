#pragma once

// This header is internal: only sources that call PETSc include it.

#include <petscksp.h>

#include "divfree/base/error.hpp"
#include "divfree/base/handle.hpp"

namespace divfree::petsc {

using Vector = Handle<Vec, VecDestroy>;
using Matrix = Handle<Mat, MatDestroy>;
using Solver = Handle<KSP, KSPDestroy>;

/// While an object of this class exists, PETSc prints no stack trace and keeps its message for
/// `check`.
class QuietErrors {
public:
  QuietErrors();
  QuietErrors(const QuietErrors&) = delete;
  QuietErrors& operator=(const QuietErrors&) = delete;
  ~QuietErrors();
};

/// Throws PETSc's own message as an Error, unless `status` means success.
void check(PetscErrorCode status, ExitCode code = ExitCode::failure);

}  // namespace divfree::petsc
