#include "divfree/solve/sparse_methods.hpp"

#include <array>
#include <utility>

namespace divfree {

using petsc::check;

namespace {

template <class Object>
Comm comm_of(Object object) {
  return Comm(PetscObjectComm(reinterpret_cast<PetscObject>(object)));
}

}  // namespace

void set_preconditioner(PC pc, Method method) {
  if (method == Method::diagonal) {
    check(PCSetType(pc, PCJACOBI));
  } else if (method == Method::multigrid) {
    check(PCSetType(pc, PetscDefined(HAVE_HYPRE) ? PCHYPRE : PCGAMG));
  } else if (PetscDefined(HAVE_MUMPS)) {
    check(PCSetType(pc, PCCHOLESKY));
    check(PCFactorSetMatSolverType(pc, MATSOLVERMUMPS));
  } else if (comm_of(pc).size() == 1) {
    check(PCSetType(pc, PCCHOLESKY));
    check(PCFactorSetMatOrderingType(pc, MATORDERINGND));  // Nested dissection keeps it sparse.
  } else {
    check(PCSetType(pc, PCREDUNDANT));  // Every rank factorises the whole matrix.
  }
}

void set_up_solver(KSP solver, ExitCode code) {
  check(KSPSetUp(solver), code);
  PC pc = nullptr;
  PCFailedReason reason = PC_NOERROR;
  check(KSPGetPC(solver, &pc));
  check(PCGetFailedReason(pc, &reason));
  if (comm_of(solver).any(reason == PC_FACTOR_OUTMEMORY)) {
    fail("out of memory in the factorisation. Give the run more memory or more nodes, or try {}",
         Option{Option::petsc, PetscDefined(HAVE_HYPRE) ? "-pc_type hypre" : "-pc_type gamg"});
  }
}

DefaultOptions::DefaultOptions(KSP solver) {
  const char* prefix = nullptr;
  check(KSPGetOptionsPrefix(solver, &prefix));
  // These give multigrid sparser coarse levels than hypre's defaults do, and a smoother that stays
  // convergent on any number of ranks.
  const std::array<std::pair<const char*, const char*>, 7> options{
      {{"pc_hypre_boomeramg_coarsen_type", "HMIS"},
       {"pc_hypre_boomeramg_interp_type", "ext+i"},
       {"pc_hypre_boomeramg_P_max", "4"},
       {"pc_hypre_boomeramg_relax_type_down", "l1scaled-SOR/Jacobi"},
       {"pc_hypre_boomeramg_relax_type_up", "l1scaled-SOR/Jacobi"},
       {"pc_hypre_boomeramg_agg_nl", "1"},
       // MUMPS underestimates its workspace in parallel, so it is told to add 200% there.
       {"mat_mumps_icntl_14", comm_of(solver).size() > 1 ? "200" : "20"}}};
  for (const auto& [option, value] : options) {
    const std::string name = fmt::format("-{}{}", prefix == nullptr ? "" : prefix, option);
    PetscBool given = PETSC_FALSE;
    check(PetscOptionsHasName(nullptr, nullptr, name.c_str(), &given));
    if (given == PETSC_TRUE) continue;
    check(PetscOptionsSetValue(nullptr, name.c_str(), value));
    names_.push_back(name);
  }
}

DefaultOptions::~DefaultOptions() {
  for (const std::string& name : names_) PetscOptionsClearValue(nullptr, name.c_str());
}

petsc::Vector vector_view(const Slab& slab) {
  petsc::Vector vector;
  check(VecCreateMPIWithArray(slab.comm().raw(), 1, static_cast<PetscInt>(slab.size()),
                              static_cast<PetscInt>(count(slab.shape())), slab.values().data(),
                              vector.receive()));
  return vector;
}

}  // namespace divfree
