#include "divfree/base/petsc.hpp"

namespace divfree::petsc {
namespace {

std::string last_message;

PetscErrorCode keep_message(MPI_Comm /*comm*/, int /*line*/, const char* /*function*/,
                            const char* /*file*/, PetscErrorCode status, PetscErrorType type,
                            const char* message, void* /*context*/) {
  if (type == PETSC_ERROR_INITIAL && message != nullptr) last_message = message;
  return status;
}

}  // namespace

QuietErrors::QuietErrors() { PetscPushErrorHandler(keep_message, nullptr); }
QuietErrors::~QuietErrors() { PetscPopErrorHandler(); }

void check(PetscErrorCode status, ExitCode code) {
  if (status == 0) return;
  const char* kind = nullptr;
  PetscErrorMessage(status, &kind, nullptr);
  const std::string message = std::exchange(last_message, {});
  if (status == PETSC_ERR_MEM)
    fail("out of memory in PETSc. Give the run more memory or more nodes");
  throw Error(code, fmt::format("PETSc: {}. Check any PETSc options in {}",
                                message.empty() && kind != nullptr ? kind : message,
                                Option{Option::petsc}));
}

}  // namespace divfree::petsc
