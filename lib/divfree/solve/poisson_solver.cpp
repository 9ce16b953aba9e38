#include "divfree/solve/poisson_solver.hpp"

#include "divfree/base/petsc.hpp"
#include "divfree/solve/transform_solver.hpp"

namespace divfree {
namespace {

using petsc::check;

void copy(Vec from, Slab& to) {
  const PetscScalar* values = nullptr;
  check(VecGetArrayRead(from, &values));
  std::copy_n(values, to.size(), to.values().data());
  check(VecRestoreArrayRead(from, &values));
}

void copy(const Slab& from, Vec to) {
  PetscScalar* values = nullptr;
  check(VecGetArrayWrite(to, &values));
  std::ranges::copy(from.values(), values);
  check(VecRestoreArrayWrite(to, &values));
}

/// A vector on a slab's own memory.
petsc::Vector view(const Slab& slab) {
  petsc::Vector vector;
  check(VecCreateMPIWithArray(slab.comm().raw(), 1, static_cast<PetscInt>(slab.size()),
                              static_cast<PetscInt>(count(slab.shape())), slab.values().data(),
                              vector.receive()));
  return vector;
}

petsc::Matrix assemble(const Comm& comm, const SparseRows& rows) {
  if (comm.any(rows.starts.back() > PETSC_MAX_INT)) {
    refuse("the matrix has more entries on one rank than PETSc can count. Use more ranks");
  }
  const std::vector<PetscInt> starts(rows.starts.begin(), rows.starts.end());
  const std::vector<PetscInt> columns(rows.columns.begin(), rows.columns.end());
  const auto size = static_cast<PetscInt>(starts.size() - 1);
  petsc::Matrix matrix;
  check(MatCreate(comm.raw(), matrix.receive()));
  check(MatSetSizes(matrix, size, size, PETSC_DETERMINE, PETSC_DETERMINE));
  check(MatSetType(matrix, MATAIJ));
  // Each call does nothing to a matrix of the other type.
  check(MatSeqAIJSetPreallocationCSR(matrix, starts.data(), columns.data(), rows.values.data()));
  check(MatMPIAIJSetPreallocationCSR(matrix, starts.data(), columns.data(), rows.values.data()));
  check(MatSetOption(matrix, MAT_SYMMETRIC, PETSC_TRUE));
  return matrix;
}

/// L + 1e-10 diag L, with 1 on empty rows. Unlike L, it can be factorised on any grid.
petsc::Matrix definite_copy(Mat laplacian) {
  petsc::Vector shift;
  check(MatCreateVecs(laplacian, shift.receive(), nullptr));
  check(MatGetDiagonal(laplacian, shift));
  PetscInt size = 0;
  PetscScalar* values = nullptr;
  check(VecGetLocalSize(shift, &size));
  check(VecGetArray(shift, &values));
  for (double& value : std::span(values, size)) value = value > 0 ? 1e-10 * value : 1;
  check(VecRestoreArray(shift, &values));
  petsc::Matrix definite;
  check(MatDuplicate(laplacian, MAT_COPY_VALUES, definite.receive()));
  check(MatSetOption(definite, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  check(MatDiagonalSet(definite, shift, ADD_VALUES));
  check(MatSetOption(definite, MAT_SPD, PETSC_TRUE));
  return definite;
}

}  // namespace

struct PoissonSolver::State {
  explicit State(const Constraint& problem) : constraint(problem) {}

  /// Runs a callback without letting an exception cross PETSc's C frames.
  template <class Work>
  PetscErrorCode guarded(const Work& work) noexcept {
    try {
      work();
      return 0;
    } catch (...) {
      fault = std::current_exception();
      return PETSC_ERR_USER;
    }
  }

  Slab& scratch() {
    if (!scratch_slab) scratch_slab.emplace(constraint.make_balance());
    return *scratch_slab;
  }

  static PetscErrorCode multiply(Mat matrix, Vec x, Vec y) {
    State* self = nullptr;
    MatShellGetContext(matrix, &self);
    return self->guarded([&] {
      if (self->gradient.empty()) self->gradient = self->constraint.make_field();
      for (Slab& component : self->gradient) component.fill(0);
      copy(x, self->scratch());
      self->constraint.correct(self->scratch(), self->gradient, false);
      self->constraint.apply(self->gradient, self->scratch());
      copy(self->scratch(), y);
      check(VecScale(y, -1));
    });
  }

  static PetscErrorCode precondition(PC pc, Vec x, Vec y) {
    State* self = nullptr;
    PCShellGetContext(pc, &self);
    return self->guarded([&] {
      // A lone application works in the caller's own array.
      const bool in_place = y == self->solution_vector;
      Slab& work = in_place ? *self->solution : self->scratch();
      copy(x, work);
      self->transforms->solve(work);
      if (!in_place) copy(work, y);
    });
  }

  /// PETSc's own tolerances apply if the user set them; the goal always does.
  static PetscErrorCode test_convergence(KSP ksp, PetscInt iteration, PetscReal norm,
                                         KSPConvergedReason* reason, void* context) {
    auto* self = static_cast<State*>(context);
    return self->guarded([&] {
      check(KSPConvergedDefault(ksp, iteration, norm, reason, self->default_test));
      if (*reason != KSP_CONVERGED_ITERATING || iteration == 0) return;
      petsc::Vector residual;
      check(KSPBuildResidual(ksp, nullptr, nullptr, residual.receive()));
      copy(residual, self->scratch());
      if ((*self->goal)(self->scratch())) *reason = KSP_CONVERGED_ATOL;
    });
  }

  void use_matrix(const Slab& layout, PC pc) {
    laplacian = assemble(layout.comm(), constraint.laplacian());
    check(KSPSetOperators(ksp, laplacian, definite_copy(laplacian)));
    check(KSPSetType(ksp, KSPCG));
    check(PCSetType(pc, PCJACOBI));
  }

  void use_transforms(const Slab& layout, PC pc) {
    layout.comm().fail_together([&] { transforms.emplace(constraint.factors()); });
    const auto size = static_cast<PetscInt>(layout.size());
    check(MatCreateShell(layout.comm().raw(), size, size, PETSC_DETERMINE, PETSC_DETERMINE, this,
                         laplacian.receive()));
    check(MatShellSetOperation(laplacian, MATOP_MULT, reinterpret_cast<void (*)()>(multiply)));
    check(KSPSetOperators(ksp, laplacian, laplacian));
    check(KSPSetType(ksp, KSPPREONLY));
    check(PCSetType(pc, PCSHELL));
    check(PCShellSetName(pc, "direct transform solver"));
    check(PCShellSetContext(pc, this));
    check(PCShellSetApply(pc, precondition));
  }

  const Constraint& constraint;
  std::optional<TransformSolver> transforms;
  std::optional<Slab> scratch_slab;
  Field gradient;
  Handle<void*, KSPConvergedDefaultDestroy> default_test;
  petsc::Matrix laplacian;
  petsc::Solver ksp;

  // Valid during one solve.
  const Goal* goal = nullptr;
  Slab* solution = nullptr;
  Vec solution_vector = nullptr;
  std::exception_ptr fault;
};

void PoissonSolver::require_index_range(double unknowns) {
  if (unknowns <= static_cast<double>(PETSC_MAX_INT)) return;
  refuse(
      "a frame has {:.4g} points, and this PETSc counts only to {}. Rebuild divfree against a "
      "PETSc configured with --with-64-bit-indices",
      unknowns, PETSC_MAX_INT);
}

bool PoissonSolver::matrix_requested() {
  std::array<char, 64> type{};
  PetscBool given = PETSC_FALSE;
  check(PetscOptionsGetString(nullptr, nullptr, "-pc_type", type.data(), type.size(), &given));
  return given == PETSC_TRUE && std::string_view(type.data()) != PCSHELL;
}

PoissonSolver::PoissonSolver(const Constraint& constraint, PetscOptions options)
    : state_(std::make_unique<State>(constraint)) {
  const petsc::QuietErrors quiet;
  const Slab layout = constraint.make_balance();
  require_index_range(static_cast<double>(count(layout.shape())));
  petsc::Solver& ksp = state_->ksp;
  PC pc = nullptr;
  check(KSPCreate(layout.comm().raw(), ksp.receive()));
  check(KSPGetPC(ksp, &pc));
  if (options == PetscOptions::obeyed && matrix_requested()) {
    state_->use_matrix(layout, pc);
  } else {
    state_->use_transforms(layout, pc);
  }
  check(KSPSetTolerances(ksp, 0, 0, PETSC_DEFAULT, PETSC_DEFAULT));
  check(KSPConvergedDefaultCreate(state_->default_test.receive()));
  check(KSPSetConvergenceTest(ksp, State::test_convergence, state_.get(), nullptr));
  if (options == PetscOptions::obeyed) check(KSPSetFromOptions(ksp), ExitCode::bad_input);
  check(KSPSetUp(ksp), ExitCode::bad_input);
}

PoissonSolver::~PoissonSolver() = default;

std::string PoissonSolver::name() const {
  PC pc = nullptr;
  KSPType method = nullptr;
  PCType preconditioner = nullptr;
  check(KSPGetPC(state_->ksp, &pc));
  check(KSPGetType(state_->ksp, &method));
  check(PCGetType(pc, &preconditioner));
  if (!state_->transforms) return fmt::format("{}+{}", method, preconditioner);
  return std::string_view(method) == KSPPREONLY ? "direct" : fmt::format("{}+direct", method);
}

int PoissonSolver::solve(const Slab& balance, Slab& multiplier, const Goal& goal) {
  const petsc::QuietErrors quiet;
  const petsc::Vector b = view(balance);
  const petsc::Vector x = view(multiplier);
  state_->goal = &goal;
  state_->solution = &multiplier;
  state_->solution_vector = x;
  const PetscErrorCode status = KSPSolve(state_->ksp, b, x);
  if (state_->fault) std::rethrow_exception(std::exchange(state_->fault, nullptr));
  check(status);

  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  PetscInt iterations = 0;
  check(KSPGetConvergedReason(state_->ksp, &reason));
  check(KSPGetIterationNumber(state_->ksp, &iterations));
  if (reason < 0) {
    fail(
        "the solver {} did not converge: {} after {} iterations. Change or drop the PETSc options, "
        "or loosen --solver-tol",
        name(), KSPConvergedReasons[reason], iterations);
  }
  return static_cast<int>(iterations);
}

}  // namespace divfree
