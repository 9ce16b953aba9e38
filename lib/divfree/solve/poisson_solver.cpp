#include "divfree/solve/poisson_solver.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <exception>
#include <limits>
#include <utility>

#include "divfree/base/interruption.hpp"
#include "divfree/solve/aggregation/multigrid.hpp"
#include "divfree/solve/method.hpp"
#include "divfree/solve/multilevel.hpp"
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

/// L is singular, and rounding along its null space breaks CG and factorisations down. The methods
/// that use no transforms therefore solve with L + shift · diag L. The error that the shift leaves
/// is measured afterwards, like any other residual.
constexpr double usual_shift = 1e-12;
/// In very thin cells, smooth modes have eigenvalues below the usual shift, and below the rounding
/// of an assembled L too. L keeps those modes if it is applied as its three factors, so CG then
/// does that, with almost no shift. The preconditioner's matrix gets the least shift that it can
/// bear, and CG finds the few modes beneath it.
constexpr double fine_operator_shift = 1e-22;
constexpr double fine_matrix_shift = 1e-14;

/// What is added to a diagonal entry. An empty row gets 1.
double shift_of(double diagonal, double share) { return diagonal > 0 ? share * diagonal : 1; }

void make_definite(const SparseMatrix& laplacian, double share, Slab& scratch) {
  std::ranges::transform(laplacian.diagonal(), scratch.values().begin(),
                         [&](double diagonal) { return shift_of(diagonal, share); });
  check(MatSetOption(laplacian.petsc(), MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  check(MatDiagonalSet(laplacian.petsc(), vector_view(scratch), ADD_VALUES));
  check(MatSetOption(laplacian.petsc(), MAT_SPD, PETSC_TRUE));
}

}  // namespace

/// PETSc's solver, and the callbacks through which it reaches the Laplacian, the box's direct
/// solver and the caller's goal.
class PoissonSolver::Krylov {
public:
  Krylov(const Laplacian& laplacian, PetscOptions options)
      : laplacian_(laplacian),
        matrix_free_(laplacian.matrix_free()),
        obeys_options_(options == PetscOptions::obeyed) {}

  void set_up();
  [[nodiscard]] std::string name() const;
  int solve(const Slab& b, Slab& x, const SolveGoal& goal);

private:
  // Each of these gives the solver its operator and its preconditioner.
  void use_transforms(const Slab& layout, PC pc);
  void use_multilevel(const Slab& layout, PC pc);
  void use_matrix(const Slab& layout, PC pc, bool user_chooses);
  /// A PETSc matrix whose product is `multiply`.
  petsc::Matrix make_shell(const Slab& layout);

  /// Whether CG has met its goal only for the shifted L, and the true residual has hardly fallen.
  /// That residual then lies in modes that the shift hides.
  [[nodiscard]] bool shift_has_spoilt(const Slab& b, const Slab& x, const SolveGoal& goal);

  // PETSc calls these.
  static PetscErrorCode multiply(Mat matrix, Vec x, Vec y);
  static PetscErrorCode precondition(PC pc, Vec x, Vec y);
  static PetscErrorCode precondition_by_levels(PC pc, Vec x, Vec y);
  static PetscErrorCode test_convergence(KSP ksp, PetscInt iteration, PetscReal norm,
                                         KSPConvergedReason* reason, void* default_test);

  /// Runs a callback's work. An exception must not cross PETSc's C frames, so it is kept, and
  /// `solve` throws it again.
  template <class Work>
  PetscErrorCode guarded(const Work& work) noexcept {
    try {
      work();
      return 0;
    } catch (...) {
      fault_ = std::current_exception();
      return PETSC_ERR_USER;
    }
  }

  Slab& scratch() {
    if (!scratch_) scratch_.emplace(laplacian_.make_vector());
    return *scratch_;
  }

  const Laplacian& laplacian_;
  const MatrixFreeLaplacian* matrix_free_;
  bool obeys_options_;
  /// The methods before this one have proved too slow, and are not tried again.
  Method least_method_ = Method::transforms;
  Method method_ = Method::transforms;
  /// Whether another method takes over if this one does not converge soon.
  bool is_on_trial_ = false;
  /// Whether the transforms are the whole solve, since PETSc's options ask for no iteration.
  bool is_direct_ = false;
  bool is_shifted_ = false;
  /// Whether the usual shift has spoilt a solve, so that the fine shifts are used.
  bool uses_fine_shifts_ = false;
  std::optional<TransformSolver> transforms_;
  std::optional<Multilevel> multilevel_;
  /// The diagonal of L if `multiply` is to add a shift, and otherwise empty.
  std::vector<double> diagonal_;
  std::optional<Slab> scratch_;
  petsc::Solver ksp_;

  // These are valid during one solve.
  const SolveGoal* goal_ = nullptr;
  /// The goal is next measured when the method's own residual norm has fallen to this.
  double next_check_norm_ = 0;
  std::exception_ptr fault_;
};

PetscErrorCode PoissonSolver::Krylov::multiply(Mat matrix, Vec x, Vec y) {
  Krylov* self = nullptr;
  MatShellGetContext(matrix, &self);
  return self->guarded([&] {
    with_values(x, y, [&](std::span<const double> from, std::span<double> product) {
      if (self->matrix_free_ != nullptr) {
        self->matrix_free_->multiply(from, product);
      } else {
        Slab& work = self->scratch();
        std::ranges::copy(from, work.values().begin());
        self->laplacian_.apply(work, work);
        std::ranges::copy(work.values(), product.begin());
      }
      const double share = self->uses_fine_shifts_ ? fine_operator_shift : usual_shift;
      for (std::size_t r = 0; r < self->diagonal_.size(); ++r)
        product[r] += shift_of(self->diagonal_[r], share) * from[r];
    });
  });
}

PetscErrorCode PoissonSolver::Krylov::precondition(PC pc, Vec x, Vec y) {
  Krylov* self = nullptr;
  PCShellGetContext(pc, &self);
  return self->guarded([&] {
    Slab& work = self->scratch();
    const PetscScalar* b = nullptr;
    check(VecGetArrayRead(x, &b));
    self->transforms_->solve({b, b + work.size()}, work);
    const std::span<const double> inverse = self->laplacian_.inverse_diagonal();
    for (std::size_t r = 0; r < inverse.size(); ++r) work.values()[r] += inverse[r] * b[r];
    check(VecRestoreArrayRead(x, &b));
    copy(work, y);
  });
}

PetscErrorCode PoissonSolver::Krylov::precondition_by_levels(PC pc, Vec x, Vec y) {
  Krylov* self = nullptr;
  PCShellGetContext(pc, &self);
  return self->guarded([&] {
    with_values(x, y, [&](std::span<const double> residual, std::span<double> result) {
      self->multilevel_->apply(residual, result);
    });
  });
}

/// Stops at the caller's goal, or at PETSc's own tolerances, which by default are at rounding.
PetscErrorCode PoissonSolver::Krylov::test_convergence(KSP ksp, PetscInt iteration, PetscReal norm,
                                                       KSPConvergedReason* reason,
                                                       void* default_test) {
  Krylov* self = nullptr;
  KSPGetApplicationContext(ksp, &self);
  return self->guarded([&] {
    check(KSPConvergedDefault(ksp, iteration, norm, reason, default_test));
    if (is_interrupted()) *reason = KSP_CONVERGED_ITS;  // PETSc ends in good order; `solve` throws.
    if (*reason != KSP_CONVERGED_ITERATING || (iteration > 0 && norm > self->next_check_norm_))
      return;
    petsc::Vector residual;
    check(KSPBuildResidual(ksp, nullptr, nullptr, residual.receive()));
    copy(residual, self->scratch());
    const double excess = (*self->goal_)(self->scratch());
    if (excess <= 1) *reason = KSP_CONVERGED_ATOL;
    // Measuring the goal costs as much as an iteration, so it is next done when the method's own
    // norm has come half of the remaining way, on a logarithmic scale.
    self->next_check_norm_ = norm / std::sqrt(excess);
  });
}

petsc::Matrix PoissonSolver::Krylov::make_shell(const Slab& layout) {
  const auto size = static_cast<PetscInt>(layout.size());
  petsc::Matrix shell;
  check(MatCreateShell(layout.comm().raw(), size, size, PETSC_DETERMINE, PETSC_DETERMINE, this,
                       shell.receive()));
  check(MatShellSetOperation(shell, MATOP_MULT, reinterpret_cast<void (*)()>(multiply)));
  return shell;
}

void PoissonSolver::Krylov::use_transforms(const Slab& layout, PC pc) {
  layout.comm().fail_together([&] {
    if (!transforms_) transforms_.emplace(laplacian_.structure().box_axes);
  });
  const petsc::Matrix shell = make_shell(layout);
  check(KSPSetOperators(ksp_, shell, shell));
  check(KSPSetType(ksp_, method_ == Method::transforms ? KSPPREONLY : KSPCG));
  check(PCSetType(pc, PCSHELL));
  check(PCShellSetName(pc, "direct transform solver"));
  check(PCShellSetContext(pc, this));
  check(PCShellSetApply(pc, precondition));
}

void PoissonSolver::Krylov::use_multilevel(const Slab& layout, PC pc) {
  diagonal_ = laplacian_.matrix_free_diagonal();
  multilevel_.emplace(layout.comm(), *matrix_free_, diagonal_, usual_shift);
  const petsc::Matrix shell = make_shell(layout);
  check(KSPSetOperators(ksp_, shell, shell));
  check(KSPSetType(ksp_, KSPCG));
  check(PCSetType(pc, PCSHELL));
  check(PCShellSetName(pc, "multilevel"));
  check(PCShellSetContext(pc, this));
  check(PCShellSetApply(pc, precondition_by_levels));
}

void PoissonSolver::Krylov::use_matrix(const Slab& layout, PC pc, bool user_chooses) {
  const SparseMatrix matrix = laplacian_.assemble();
  const bool applies_factors = uses_fine_shifts_ || laplacian_.structure().has_inexact_matrix;
  if (applies_factors) diagonal_ = matrix.diagonal();
  make_definite(matrix, uses_fine_shifts_ ? fine_matrix_shift : usual_shift, scratch());
  const petsc::Matrix shell = applies_factors ? make_shell(layout) : petsc::Matrix();
  check(KSPSetOperators(ksp_, applies_factors ? shell : matrix.petsc(), matrix.petsc()));
  check(KSPSetType(ksp_, KSPCG));
  // The settings of a factorisation would outlast the user's choice of another preconditioner.
  if ((method_ != Method::factorisation && method_ != Method::aggregation) || !user_chooses)
    set_preconditioner(pc, std::max(method_, Method::diagonal));
}

void PoissonSolver::Krylov::set_up() {
  const petsc::QuietErrors quiet;
  const Slab layout = laplacian_.make_vector();
  const Index unknowns = count(layout.shape());
  require_index_range(static_cast<double>(unknowns));
  PC pc = nullptr;
  check(KSPCreate(layout.comm().raw(), ksp_.receive()));
  check(KSPGetPC(ksp_, &pc));

  const LaplacianStructure structure = laplacian_.structure();
  const bool user_chooses = obeys_options_ && matrix_requested();
  method_ = std::max(choose_method(structure), least_method_);
  is_shifted_ = user_chooses || method_ > Method::krylov_and_transforms;
  diagonal_.clear();
  multilevel_.reset();
  if (method_ == Method::diagonal && !user_chooses && matrix_free_ != nullptr) {
    use_multilevel(layout, pc);
  } else if (method_ == Method::aggregation && !user_chooses) {
    SymmetricRows rows = laplacian_.symmetric_rows();
    for (double& entry : rows.diagonal) entry += shift_of(entry, usual_shift);
    use_aggregation(ksp_, std::move(rows), *structure.smooth_amplitudes);
  } else if (is_shifted_) {
    use_matrix(layout, pc, user_chooses);
  } else {
    use_transforms(layout, pc);
  }

  // The caller's goal ends a solve. PETSc's own tests catch only a residual that has reached
  // rounding, or one that has blown up.
  constexpr double rounding = 1e-14;
  constexpr double blown_up = 1e12;
  const int trial = user_chooses ? 0 : trial_iterations(method_, structure, unknowns);
  is_on_trial_ = trial > 0;
  check(KSPSetTolerances(ksp_, rounding, 0, blown_up, is_on_trial_ ? trial : PETSC_DEFAULT));
  void* default_test = nullptr;
  check(KSPConvergedDefaultCreate(&default_test));
  check(KSPSetConvergenceTest(ksp_, test_convergence, default_test, KSPConvergedDefaultDestroy));
  check(KSPSetApplicationContext(ksp_, this));
  const DefaultOptions defaults(ksp_);
  if (obeys_options_) check(KSPSetFromOptions(ksp_), ExitCode::bad_input);
  set_up_solver(ksp_, ExitCode::bad_input);
  is_direct_ = method_ == Method::transforms && name() == "direct";
}

std::string PoissonSolver::Krylov::name() const {
  PC pc = nullptr;
  KSPType method = nullptr;
  PCType preconditioner = nullptr;
  check(KSPGetPC(ksp_, &pc));
  check(KSPGetType(ksp_, &method));
  check(PCGetType(pc, &preconditioner));
  if (multilevel_) return fmt::format("{}+multilevel", method);
  if (std::string_view(preconditioner) != PCSHELL)
    return fmt::format("{}+{}", method, preconditioner);
  if (method_ == Method::aggregation) return fmt::format("{}+{}", method, aggregation_name);
  return std::string_view(method) == KSPPREONLY ? "direct" : fmt::format("{}+direct", method);
}

bool PoissonSolver::Krylov::shift_has_spoilt(const Slab& b, const Slab& x, const SolveGoal& goal) {
  if (!is_shifted_ || uses_fine_shifts_) return false;
  Slab& residual = scratch();
  laplacian_.apply(x, residual);
  residual.add(-1, b);
  // The caller can mend a near miss, or any large reduction, by solving again for the residual.
  constexpr double near_miss = 2;
  constexpr double large_reduction = 1e-3;
  const double excess = goal(residual);
  return !(excess <= near_miss || excess <= large_reduction * goal(b));
}

int PoissonSolver::Krylov::solve(const Slab& b, Slab& x, const SolveGoal& goal) {
  if (is_direct_) {
    // KSPSolve would only add a pass over memory, to fill x with zeros.
    stop_if_interrupted();
    transforms_->solve(b.values(), x);
    stop_if_interrupted();
    return 1;
  }
  const petsc::QuietErrors quiet;
  const petsc::Vector b_vector = vector_view(b);
  const petsc::Vector x_vector = vector_view(x);
  goal_ = &goal;
  for (int total = 0;; set_up()) {
    stop_if_interrupted();
    const PetscErrorCode status = KSPSolve(ksp_, b_vector, x_vector);
    if (fault_) std::rethrow_exception(std::exchange(fault_, nullptr));
    check(status);
    stop_if_interrupted();
    KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
    PetscInt iterations = 0;
    check(KSPGetConvergedReason(ksp_, &reason));
    check(KSPGetIterationNumber(ksp_, &iterations));
    total += static_cast<int>(iterations);

    if (reason < 0 && is_on_trial_) {
      least_method_ = fallback(method_, laplacian_.structure());
    } else if (reason < 0) {
      fail(
          "the solver {} did not converge: {} after {} iterations. Loosen {}, or choose another "
          "with PETSc's options, as in {}",
          name(), KSPConvergedReasons[reason], iterations, Option{"solver-tol"},
          Option{Option::petsc, PetscDefined(HAVE_MUMPS)
                                    ? "-pc_type cholesky -pc_factor_mat_solver_type mumps"
                                    : "-pc_type redundant"});
    } else if (shift_has_spoilt(b, x, goal)) {
      uses_fine_shifts_ = true;
      least_method_ = std::max(method_, most_robust_method(count(b.shape())));
    } else {
      return total;
    }
  }
}

PoissonSolver::PoissonSolver(const Laplacian& laplacian, PetscOptions options)
    : krylov_(std::make_unique<Krylov>(laplacian, options)) {
  refresh();
}

PoissonSolver::~PoissonSolver() = default;

void PoissonSolver::refresh() { krylov_->set_up(); }
std::string PoissonSolver::name() const { return krylov_->name(); }

int PoissonSolver::solve(const Slab& balance, Slab& multiplier, const SolveGoal& goal) {
  return krylov_->solve(balance, multiplier, goal);
}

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

}  // namespace divfree
