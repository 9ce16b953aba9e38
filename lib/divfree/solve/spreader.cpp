#include "divfree/solve/spreader.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "divfree/operators/spreading.hpp"
#include "divfree/solve/aggregation/multigrid.hpp"
#include "divfree/solve/sparse_methods.hpp"

namespace divfree {
namespace {

using petsc::check;

bool is_zero(const Slab& values) {
  return !values.comm().any(largest_magnitude(values.values()) > 0);
}

void negate(Slab& values) {
  for (double& value : values.values()) value = -value;
}

petsc::Solver make_solver(const Comm& comm, const SparseMatrix& system, Method method) {
  petsc::Solver ksp;
  PC pc = nullptr;
  check(KSPCreate(comm.raw(), ksp.receive()));
  check(KSPSetOptionsPrefix(ksp, "spread_"));  // The user's -pc_type is for the Poisson solve.
  check(MatSetOption(system.petsc(), MAT_SPD, PETSC_TRUE));
  check(KSPSetOperators(ksp, system.petsc(), system.petsc()));
  check(KSPSetType(ksp, KSPCG));
  check(KSPGetPC(ksp, &pc));
  // A preconditioner that the user names needs PETSc's own matrix.
  PetscBool user_chooses = PETSC_FALSE;
  check(PetscOptionsHasName(nullptr, "spread_", "-pc_type", &user_chooses));
  if (method != Method::aggregation) {
    set_preconditioner(pc, method);
  } else if (user_chooses == PETSC_FALSE) {
    use_aggregation(ksp, symmetric_rows_of(system));
  }
  // The result is divergence-free whatever the continuation is. But the adjoint is the exact
  // transpose only if this solve is accurate.
  check(KSPSetTolerances(ksp, 1e-12, 0, PETSC_DEFAULT, PETSC_DEFAULT));
  const DefaultOptions defaults(ksp);
  check(KSPSetFromOptions(ksp), ExitCode::bad_input);
  set_up_solver(ksp);
  return ksp;
}

}  // namespace

struct Spreader::Solvers {
  /// Several steps may share a system. Destroying a solver is collective, so they are kept in the
  /// order of their first use, which is the same on every rank.
  std::vector<std::pair<Mat, petsc::Solver>> by_system;
  Method method;

  void solve(const SpreadingStep& step, Slab& values);
};

Spreader::Spreader(const Constraint& constraint)
    : constraint_(constraint),
      held_values_(constraint.held_values()),
      solvers_(std::make_unique<Solvers>()) {
  // A Cholesky factor stays sparse in 2-D, but not in 3-D.
  const bool is_grid = constraint.laplacian().structure().mesh_dimension == 0;
  solvers_->method = constraint.field_shapes().size() == 2 ? Method::factorisation
                     : is_grid                             ? Method::aggregation
                                                           : Method::multigrid;
}

Spreader::~Spreader() = default;

bool Spreader::spreads_mismatch() const { return !held_values_.spreading().held.empty(); }
bool Spreader::spreads_leaks() const { return !held_values_.spreading().leaks.empty(); }

void Spreader::solve(const SpreadingStep& step, Slab& values) { solvers_->solve(step, values); }

void Spreader::Solvers::solve(const SpreadingStep& step, Slab& values) {
  if (!step.system || is_zero(values)) return;
  const petsc::QuietErrors quiet;
  const Mat matrix = step.system->petsc();
  auto found =
      std::ranges::find_if(by_system, [&](const auto& entry) { return entry.first == matrix; });
  if (found == by_system.end()) {
    found = by_system.emplace(found, matrix, make_solver(values.comm(), *step.system, method));
  }
  const petsc::Solver& ksp = found->second;
  // Working in units of the largest value keeps the solver's squares in range.
  const double unit = values.comm().max(largest_magnitude(values.values()));
  for (double& value : values.values()) value /= unit;
  const petsc::Vector vector = vector_view(values);
  check(KSPSolve(ksp, vector, vector));
  for (double& value : values.values()) value *= unit;
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  check(KSPGetConvergedReason(ksp, &reason));
  if (reason < 0) {
    fail("spreading the mismatch of the held values did not converge: {}. Pass {}",
         KSPConvergedReasons[reason], Option{"spread", "off"});
  }
}

void Spreader::spread_mismatch(const Field& u, Field& v) {
  const auto read = [](const SpreadingStep& step, const Field& field) {
    Slab values(field[0].comm(), step.read_shape);
    step.read.forward(field[step.component], values);
    return values;
  };
  const auto matches = [&](const SpreadingStep& step) {
    Slab difference = read(step, u);
    difference.add(-1, read(step, v));
    return is_zero(difference);
  };
  if (std::ranges::all_of(held_values_.spreading().held, matches)) return;
  // The caller refuses held values that are not finite.
  if (std::isinf(std::ranges::max(constraint_.divergence().component_scales(v)))) return;

  // With the mismatch δ = v − u and its continuation e, `rest` starts as −δ and becomes e − δ.
  // Since δ is zero but for the held values, clearing those leaves e.
  Field rest = copy_of(u);
  for (std::size_t c = 0; c < u.size(); ++c) rest[c].add(-1, v[c]);
  for (const SpreadingStep& step : held_values_.spreading().held) {
    Slab mismatch = read(step, rest);
    if (is_zero(mismatch)) continue;
    negate(mismatch);
    solve(step, mismatch);
    step.extend.forward(mismatch, rest[step.component]);
  }
  held_values_.temper(rest, false);
  held_values_.clear(rest);
  for (std::size_t c = 0; c < v.size(); ++c) v[c].add(1, rest[c]);
}

void Spreader::transpose_mismatch(Field& gradient) {
  held_values_.temper(gradient, false);
  for (const SpreadingStep& step : held_values_.spreading().held | std::views::reverse) {
    Slab& component = gradient[step.component];
    Slab values(component.comm(), step.read_shape);
    step.extend.transposed(component, values);
    if (is_zero(values)) continue;
    negate(values);
    solve(step, values);
    step.read.transposed(values, component);
  }
}

void Spreader::spread_leaks(const Slab& balance, Field& v) const {
  Field leak = constraint_.make_field();
  for (const SpreadingStep& step : held_values_.spreading().leaks) {
    Slab speeds(balance.comm(), step.read_shape);
    step.read.forward(balance, speeds);
    solvers_->solve(step, speeds);
    step.extend.forward(speeds, leak[step.component]);
  }
  held_values_.temper(leak, true);
  held_values_.clear(leak);
  for (std::size_t c = 0; c < v.size(); ++c) v[c].add(-1, leak[c]);
}

Slab Spreader::transpose_leaks(Field gradient) const {
  held_values_.temper(gradient, true);
  Slab balance = constraint_.make_balance();
  for (const SpreadingStep& step : held_values_.spreading().leaks) {
    Slab speeds(balance.comm(), step.read_shape);
    step.extend.transposed(gradient[step.component], speeds);
    solvers_->solve(step, speeds);
    step.read.transposed(speeds, balance);
  }
  return balance;
}

}  // namespace divfree
