#pragma once

// Internal: the PETSc preconditioners for an assembled, positive definite matrix.

#include <string>
#include <vector>

#include "divfree/base/petsc.hpp"
#include "divfree/operators/constraint.hpp"

namespace divfree {

/// `method` is the diagonal, multigrid or a factorisation.
void set_preconditioner(PC pc, Method method);

/// For as long as it lives, sets the options of hypre and MUMPS that the user has not.
class DefaultOptions {
public:
  /// `prefix` is that of the solver's options.
  explicit DefaultOptions(std::string_view prefix = "");
  DefaultOptions(const DefaultOptions&) = delete;
  DefaultOptions& operator=(const DefaultOptions&) = delete;
  ~DefaultOptions();

private:
  std::vector<std::string> names_;
};

/// A vector on a slab's own memory.
[[nodiscard]] petsc::Vector vector_view(const Slab& slab);

}  // namespace divfree
