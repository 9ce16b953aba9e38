#include "divfree/solve/poisson_solver.hpp"

#include <cmath>

#include "divfree/solve/sparse_methods.hpp"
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

constexpr Index largest_factorised = 500000;

/// The share of diag L that is added to L. On L itself, rounding along the null space breaks CG and
/// factorisations down. What the shift leaves is measured afterwards, like any other residual.
constexpr double usual_shift = 1e-12;
/// In very thin cells, smooth modes have eigenvalues below that shift, and below the rounding of an
/// assembled L too. Applied as its three factors, L keeps them. A preconditioner then gets the
/// least shift that it can bear, and CG finds the few modes beneath.
constexpr double fine_operator_shift = 1e-22;
constexpr double fine_matrix_shift = 1e-14;

double shift_of(double diagonal, double share) { return diagonal > 0 ? share * diagonal : 1; }

void make_definite(const SparseMatrix& laplacian, double share, Slab& shift) {
  std::ranges::transform(laplacian.diagonal(), shift.values().begin(),
                         [&](double diagonal) { return shift_of(diagonal, share); });
  check(MatSetOption(laplacian.petsc(), MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  check(MatDiagonalSet(laplacian.petsc(), vector_view(shift), ADD_VALUES));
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

  /// L x, with the shift if `diagonal` is known.
  static PetscErrorCode multiply(Mat matrix, Vec x, Vec y) {
    State* self = nullptr;
    MatShellGetContext(matrix, &self);
    return self->guarded([&] {
      const std::span<double> product = self->scratch().values();
      const double share = self->keeps_slow_modes ? fine_operator_shift : usual_shift;
      copy(x, self->scratch());
      self->constraint.apply_laplacian(self->scratch(), self->scratch());
      const PetscScalar* from = nullptr;
      check(VecGetArrayRead(x, &from));
      for (std::size_t r = 0; r < self->diagonal.size(); ++r)
        product[r] += shift_of(self->diagonal[r], share) * from[r];
      check(VecRestoreArrayRead(x, &from));
      copy(self->scratch(), y);
    });
  }

  static PetscErrorCode get_diagonal(Mat matrix, Vec y) {
    State* self = nullptr;
    MatShellGetContext(matrix, &self);
    return self->guarded([&] {
      std::ranges::transform(self->diagonal, self->scratch().values().begin(),
                             [](double value) { return value + shift_of(value, usual_shift); });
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
      const std::span<const double> inverse = self->constraint.inverse_diagonal();
      for (std::size_t r = 0; r < inverse.size(); ++r) work.values()[r] += inverse[r] * b[r];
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

  petsc::Matrix make_shell(const Slab& layout) {
    const auto size = static_cast<PetscInt>(layout.size());
    petsc::Matrix shell;
    check(MatCreateShell(layout.comm().raw(), size, size, PETSC_DETERMINE, PETSC_DETERMINE, this,
                         shell.receive()));
    check(MatShellSetOperation(shell, MATOP_MULT, reinterpret_cast<void (*)()>(multiply)));
    return shell;
  }

  void use_diagonal(const Slab& layout, std::vector<double> entries, PC pc) {
    diagonal = std::move(entries);
    const petsc::Matrix laplacian = make_shell(layout);
    check(MatShellSetOperation(laplacian, MATOP_GET_DIAGONAL,
                               reinterpret_cast<void (*)()>(get_diagonal)));
    check(KSPSetOperators(ksp, laplacian, laplacian));
    check(KSPSetType(ksp, KSPCG));
    check(PCSetType(pc, PCJACOBI));
  }

  void use_matrix(PC pc) {
    const SparseMatrix matrix = constraint.laplacian();
    if (keeps_slow_modes) diagonal = matrix.diagonal();
    make_definite(matrix, keeps_slow_modes ? fine_matrix_shift : usual_shift, scratch());
    const petsc::Matrix factors = keeps_slow_modes ? make_shell(scratch()) : petsc::Matrix();
    check(KSPSetOperators(ksp, keeps_slow_modes ? factors : matrix.petsc(), matrix.petsc()));
    check(KSPSetType(ksp, KSPCG));
    if (method != Method::factorisation || !matrix_requested())
      set_preconditioner(pc, std::max(method, Method::diagonal));
  }

  void use_transforms(const Slab& layout, PC pc) {
    layout.comm().fail_together([&] {
      if (!transforms) transforms.emplace(constraint.factors());
    });
    const petsc::Matrix laplacian = make_shell(layout);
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
  bool is_shifted = false;
  /// The usual shift has been seen to spoil a solve.
  bool keeps_slow_modes = false;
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
  state_->is_shifted = is_chosen || method > Method::krylov_and_transforms;
  state_->diagonal.clear();
  if (auto diagonal = method == Method::diagonal && !is_chosen ? constraint.unassembled_diagonal()
                                                               : std::nullopt) {
    state_->use_diagonal(layout, std::move(*diagonal), pc);
  } else if (state_->is_shifted) {
    state_->use_matrix(pc);
  } else {
    state_->use_transforms(layout, pc);
  }
  // Past this many iterations, the next method is the cheaper way, where there is one that fits.
  PetscInt trial = 0;
  if (method == Method::krylov_and_transforms &&
      std::ranges::none_of(constraint.factors(), &AxisOperator::spectral))
    trial = constraint.factors()[0].balances_corners ? 3000 : 80;  // Multigrid is poor on `box`.
  // On a 3-D mesh, an iteration of multigrid costs 17 of these, and it may need 200.
  if (method == Method::diagonal) trial = 2500;
  if (method == Method::multigrid && count(layout.shape()) <= largest_factorised) trial = 500;
  state_->is_on_trial = trial > 0 && !is_chosen;
  check(KSPSetTolerances(ksp, 1e-14, 0, 1e12, state_->is_on_trial ? trial : PETSC_DEFAULT));
  void* default_test = nullptr;
  check(KSPConvergedDefaultCreate(&default_test));
  check(KSPSetConvergenceTest(ksp, State::test_convergence, default_test,
                              KSPConvergedDefaultDestroy));
  check(KSPSetApplicationContext(ksp, state_.get()));
  const DefaultOptions defaults;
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
  const petsc::Vector b = vector_view(balance);
  const petsc::Vector x = vector_view(multiplier);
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
  if (!state_->is_shifted || state_->keeps_slow_modes) return static_cast<int>(iterations);

  // CG has met its goal for the shifted L. If the true residual has hardly fallen, it lies in modes
  // that the shift hides.
  Slab& residual = state_->scratch();
  state_->constraint.apply_laplacian(multiplier, residual);
  residual.add(-1, balance);
  const double excess = goal(residual);
  if (excess <= 2 || excess <= 1e-3 * goal(balance)) return static_cast<int>(iterations);
  state_->keeps_slow_modes = true;
  state_->least_method =
      std::max(state_->method, count(balance.shape()) <= largest_factorised ? Method::factorisation
                                                                            : Method::multigrid);
  refresh();
  return static_cast<int>(iterations) + solve(balance, multiplier, goal);
}

}  // namespace divfree
