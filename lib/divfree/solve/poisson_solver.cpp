#include "divfree/solve/poisson_solver.hpp"

#include <cmath>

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

/// Sets PETSc options that the user has not, for as long as it lives.
class DefaultOptions {
public:
  explicit DefaultOptions(const std::vector<std::pair<const char*, const char*>>& options) {
    for (const auto& [name, value] : options) {
      PetscBool given = PETSC_FALSE;
      check(PetscOptionsHasName(nullptr, nullptr, name, &given));
      if (given == PETSC_TRUE) continue;
      check(PetscOptionsSetValue(nullptr, name, value));
      names_.push_back(name);
    }
  }
  DefaultOptions(const DefaultOptions&) = delete;
  DefaultOptions& operator=(const DefaultOptions&) = delete;
  ~DefaultOptions() {
    for (const char* name : names_) PetscOptionsClearValue(nullptr, name);
  }

private:
  std::vector<const char*> names_;
};

/// What is added to an entry of diag L. On L itself, rounding along the null space breaks CG and
/// factorisations down. What the shift leaves is measured afterwards, like any other residual.
double shift_of(double diagonal) { return diagonal > 0 ? 1e-12 * diagonal : 1; }

void make_definite(const SparseMatrix& laplacian, Slab& shift) {
  std::ranges::transform(laplacian.diagonal(), shift.values().begin(), shift_of);
  check(MatSetOption(laplacian.petsc(), MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  check(MatDiagonalSet(laplacian.petsc(), view(shift), ADD_VALUES));
  check(MatSetOption(laplacian.petsc(), MAT_SPD, PETSC_TRUE));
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
      copy(x, self->scratch());
      self->constraint.apply_laplacian(self->scratch(), self->scratch());
      copy(self->scratch(), y);
    });
  }

  static PetscErrorCode multiply_shifted(Mat matrix, Vec x, Vec y) {
    State* self = nullptr;
    MatShellGetContext(matrix, &self);
    return self->guarded([&] {
      const std::span<double> product = self->scratch().values();
      copy(x, self->scratch());
      self->constraint.apply_laplacian(self->scratch(), self->scratch());
      const PetscScalar* from = nullptr;
      check(VecGetArrayRead(x, &from));
      for (std::size_t r = 0; r < product.size(); ++r)
        product[r] += shift_of(self->diagonal[r]) * from[r];
      check(VecRestoreArrayRead(x, &from));
      copy(self->scratch(), y);
    });
  }

  static PetscErrorCode get_diagonal(Mat matrix, Vec y) {
    State* self = nullptr;
    MatShellGetContext(matrix, &self);
    return self->guarded([&] {
      std::ranges::transform(self->diagonal, self->scratch().values().begin(),
                             [](double value) { return value + shift_of(value); });
      copy(self->scratch(), y);
    });
  }

  static PetscErrorCode precondition(PC pc, Vec x, Vec y) {
    State* self = nullptr;
    PCShellGetContext(pc, &self);
    return self->guarded([&] {
      // A lone application works in the caller's own array.
      const bool in_place = y == self->solution_vector;
      Slab& work = in_place ? *self->solution : self->scratch();
      const PetscScalar* b = nullptr;
      check(VecGetArrayRead(x, &b));
      self->transforms->solve({b, b + work.size()}, work);
      check(VecRestoreArrayRead(x, &b));
      if (!in_place) copy(work, y);
    });
  }

  /// Stops at the goal, or at PETSc's own tolerances, which by default are at rounding.
  static PetscErrorCode test_convergence(KSP ksp, PetscInt iteration, PetscReal norm,
                                         KSPConvergedReason* reason, void* default_test) {
    State* self = nullptr;
    KSPGetApplicationContext(ksp, &self);
    return self->guarded([&] {
      check(KSPConvergedDefault(ksp, iteration, norm, reason, default_test));
      // Measuring costs as much as an iteration, so wait until the method's own norm says it may
      // pay.
      if (*reason != KSP_CONVERGED_ITERATING || (iteration > 0 && norm > self->promising_norm))
        return;
      petsc::Vector residual;
      check(KSPBuildResidual(ksp, nullptr, nullptr, residual.receive()));
      copy(residual, self->scratch());
      const double excess = (*self->goal)(self->scratch());
      if (excess <= 1) *reason = KSP_CONVERGED_ATOL;
      self->promising_norm = norm / std::sqrt(excess);
    });
  }

  petsc::Matrix make_shell(const Slab& layout, PetscErrorCode (*product)(Mat, Vec, Vec)) {
    const auto size = static_cast<PetscInt>(layout.size());
    petsc::Matrix shell;
    check(MatCreateShell(layout.comm().raw(), size, size, PETSC_DETERMINE, PETSC_DETERMINE, this,
                         shell.receive()));
    check(MatShellSetOperation(shell, MATOP_MULT, reinterpret_cast<void (*)()>(product)));
    return shell;
  }

  void use_diagonal(const Slab& layout, std::vector<double> entries, PC pc) {
    diagonal = std::move(entries);
    const petsc::Matrix laplacian = make_shell(layout, multiply_shifted);
    check(MatShellSetOperation(laplacian, MATOP_GET_DIAGONAL,
                               reinterpret_cast<void (*)()>(get_diagonal)));
    check(KSPSetOperators(ksp, laplacian, laplacian));
    check(KSPSetType(ksp, KSPCG));
    check(PCSetType(pc, PCJACOBI));
  }

  void use_matrix(PC pc) {
    const SparseMatrix matrix = constraint.laplacian();
    make_definite(matrix, scratch());
    check(KSPSetOperators(ksp, matrix.petsc(), matrix.petsc()));
    check(KSPSetType(ksp, KSPCG));
    if (method == Method::diagonal) {
      check(PCSetType(pc, PCJACOBI));
    } else if (method == Method::multigrid) {
      check(PCSetType(pc, PetscDefined(HAVE_HYPRE) ? PCHYPRE : PCGAMG));
    } else if (!matrix_requested()) {
      // On a 2-D mesh, multigrid needs twice the iterations at each refinement.
      // Without MUMPS, every rank factorises the whole matrix.
      check(PCSetType(pc, PetscDefined(HAVE_MUMPS) ? PCCHOLESKY : PCREDUNDANT));
      if (PetscDefined(HAVE_MUMPS)) check(PCFactorSetMatSolverType(pc, MATSOLVERMUMPS));
    }
  }

  void use_transforms(const Slab& layout, PC pc) {
    layout.comm().fail_together([&] {
      if (!transforms) transforms.emplace(constraint.factors());
    });
    const petsc::Matrix laplacian = make_shell(layout, multiply);
    check(KSPSetOperators(ksp, laplacian, laplacian));
    check(KSPSetType(ksp, constraint.method() == Method::transforms ? KSPPREONLY : KSPCG));
    check(PCSetType(pc, PCSHELL));
    check(PCShellSetName(pc, "direct transform solver"));
    check(PCShellSetContext(pc, this));
    check(PCShellSetApply(pc, precondition));
  }

  const Constraint& constraint;
  PetscOptions options = PetscOptions::obeyed;
  /// The cheaper methods have proved too slow: the box's solver on thin walls or porous solids, the
  /// diagonal on long meshes, and multigrid on very thin cells.
  Method least_method = Method::transforms;
  Method method = Method::transforms;
  bool is_on_trial = false;
  std::optional<TransformSolver> transforms;
  std::vector<double> diagonal;  ///< Of a Laplacian that is not assembled.
  std::optional<Slab> scratch_slab;
  petsc::Solver ksp;

  // Valid during one solve.
  const SolveGoal* goal = nullptr;
  Slab* solution = nullptr;
  Vec solution_vector = nullptr;
  double promising_norm = 0;
  std::exception_ptr fault;
};

void PoissonSolver::require_index_range(double unknowns) {
  if (unknowns <= static_cast<double>(std::numeric_limits<PetscInt>::max())) return;
  refuse(
      "a frame has {:.4g} points, and this PETSc counts only to {}. Rebuild divfree against a "
      "PETSc configured with --with-64-bit-indices",
      unknowns, std::numeric_limits<PetscInt>::max());
}

bool PoissonSolver::matrix_requested() {
  std::array<char, 64> type{};
  PetscBool given = PETSC_FALSE;
  check(PetscOptionsGetString(nullptr, nullptr, "-pc_type", type.data(), type.size(), &given));
  return given == PETSC_TRUE && std::string_view(type.data()) != PCSHELL;
}

PoissonSolver::PoissonSolver(const Constraint& constraint, PetscOptions options)
    : state_(std::make_unique<State>(constraint)) {
  state_->options = options;
  refresh();
}

void PoissonSolver::refresh() {
  const petsc::QuietErrors quiet;
  const Slab layout = state_->constraint.make_balance();
  require_index_range(static_cast<double>(count(layout.shape())));
  petsc::Solver& ksp = state_->ksp;
  PC pc = nullptr;
  check(KSPCreate(layout.comm().raw(), ksp.receive()));
  check(KSPGetPC(ksp, &pc));
  const bool obeyed = state_->options == PetscOptions::obeyed;
  const Constraint& constraint = state_->constraint;
  const Method method = state_->method = std::max(constraint.method(), state_->least_method);
  const bool is_chosen = obeyed && matrix_requested();
  if (auto diagonal = constraint.unassembled_diagonal();
      diagonal && method == Method::diagonal && !is_chosen) {
    state_->use_diagonal(layout, std::move(*diagonal), pc);
  } else if (is_chosen || method > Method::krylov_and_transforms) {
    state_->use_matrix(pc);
  } else {
    state_->use_transforms(layout, pc);
  }
  // Past this many iterations, the next method is the cheaper way, where there is one that fits.
  constexpr Index largest_factorised = 500000;
  PetscInt trial = 0;
  if (method == Method::krylov_and_transforms &&
      std::ranges::none_of(constraint.factors(), &AxisOperator::spectral))
    trial = 80;
  // On a 3-D mesh, an iteration of multigrid costs 17 of these, and its set-up 160.
  if (method == Method::diagonal) trial = 800;
  if (method == Method::multigrid && count(layout.shape()) <= largest_factorised) trial = 500;
  state_->is_on_trial = trial > 0 && !is_chosen;
  check(KSPSetTolerances(ksp, 1e-14, 0, 1e12, state_->is_on_trial ? trial : PETSC_DEFAULT));
  void* default_test = nullptr;
  check(KSPConvergedDefaultCreate(&default_test));
  check(KSPSetConvergenceTest(ksp, State::test_convergence, default_test,
                              KSPConvergedDefaultDestroy));
  check(KSPSetApplicationContext(ksp, state_.get()));
  const DefaultOptions defaults({{"-pc_hypre_boomeramg_coarsen_type", "HMIS"},
                                 {"-pc_hypre_boomeramg_interp_type", "ext+i"},
                                 {"-pc_hypre_boomeramg_P_max", "4"},
                                 {"-pc_hypre_boomeramg_relax_type_down", "l1scaled-SOR/Jacobi"},
                                 {"-pc_hypre_boomeramg_relax_type_up", "l1scaled-SOR/Jacobi"},
                                 {"-pc_hypre_boomeramg_agg_nl", "1"},
                                 // MUMPS underestimates its workspace in parallel. Percent extra:
                                 {"-mat_mumps_icntl_14", "200"}});
  if (obeyed) check(KSPSetFromOptions(ksp), ExitCode::bad_input);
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
  if (std::string_view(preconditioner) != PCSHELL)
    return fmt::format("{}+{}", method, preconditioner);
  return std::string_view(method) == KSPPREONLY ? "direct" : fmt::format("{}+direct", method);
}

int PoissonSolver::solve(const Slab& balance, Slab& multiplier, const SolveGoal& goal) {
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
  if (reason < 0 && state_->is_on_trial) {
    state_->least_method =
        state_->method == Method::multigrid ? Method::factorisation : Method::multigrid;
    refresh();
    return static_cast<int>(iterations) + solve(balance, multiplier, goal);
  }
  if (reason < 0) {
    fail(
        "the solver {} did not converge: {} after {} iterations. Loosen --solver-tol, or choose "
        "another with PETSc's options, as in -- -pc_type cholesky -pc_factor_mat_solver_type mumps",
        name(), KSPConvergedReasons[reason], iterations);
  }
  return static_cast<int>(iterations);
}

}  // namespace divfree
