#pragma once

#include <vector>

#include "divfree/arrays/symmetric_rows.hpp"
#include "divfree/base/petsc.hpp"

namespace divfree {

/// The name of this preconditioner in PETSc and in reports.
inline constexpr const char* aggregation_name = "aggregation";

/// Gives a solver its matrix, and makes it flexible CG, preconditioned by multigrid whose coarse
/// unknowns are aggregates of fine ones. For the matrices of grids, that is several times cheaper
/// than hypre's multigrid, both to set up and to apply.
///
/// The matrix must be positive definite, if only by a tiny shift. Each coarse unknown
/// stands for `amplitudes` on its aggregate, so the matrix's smooth modes should be nearly
/// proportional to those there. If there are none, they are 1. Collective.
void use_aggregation(KSP solver, SymmetricRows matrix, std::vector<double> amplitudes = {});

}  // namespace divfree
