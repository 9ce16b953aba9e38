#include "divfree/solve/spreader.hpp"

#include <ranges>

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
  constexpr const char* prefix = "spread_";  // The user's -pc_type is for the Poisson solve.
  check(KSPSetOptionsPrefix(ksp, prefix));
  check(MatSetOption(system.petsc(), MAT_SPD, PETSC_TRUE));
  check(KSPSetOperators(ksp, system.petsc(), system.petsc()));
  check(KSPSetType(ksp, KSPCG));
  check(KSPGetPC(ksp, &pc));
  set_preconditioner(pc, method);
  // Any continuation gives a solenoidal result. This accuracy is for the adjoint's sake.
  check(KSPSetTolerances(ksp, 1e-12, 0, PETSC_DEFAULT, PETSC_DEFAULT));
  const DefaultOptions defaults(prefix);
  check(KSPSetFromOptions(ksp), ExitCode::bad_input);
  check(KSPSetUp(ksp));
  return ksp;
}

}  // namespace

struct Spreader::Solvers {
  /// Components may share one. Destroying them is collective, so all ranks keep them in one order.
  std::vector<std::pair<Mat, petsc::Solver>> by_system;
};

Spreader::Spreader(const Constraint& constraint)
    : constraint_(constraint), solvers_(std::make_unique<Solvers>()) {}

Spreader::~Spreader() = default;

void Spreader::solve(const SpreadingStep& step, Slab& values) {
  if (!step.system) return;
  const petsc::QuietErrors quiet;
  const Mat matrix = step.system->petsc();
  auto& solvers = solvers_->by_system;
  auto found = std::ranges::find_if(solvers, [&](const auto& one) { return one.first == matrix; });
  if (found == solvers.end()) {
    const bool is_planar = constraint_.field_shapes().size() == 2;
    const Method method = is_planar ? Method::factorisation : Method::multigrid;
    found = solvers.emplace(found, matrix, make_solver(values.comm(), *step.system, method));
  }
  const petsc::Solver& ksp = found->second;
  // In units of the largest value, the solver's squares stay in range.
  const double unit = values.comm().max(largest_magnitude(values.values()));
  for (double& value : values.values()) value /= unit;
  const petsc::Vector vector = vector_view(values);
  check(KSPSolve(ksp, vector, vector));
  for (double& value : values.values()) value *= unit;
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  check(KSPGetConvergedReason(ksp, &reason));
  if (reason < 0) {
    fail("spreading the mismatch of the held values did not converge: {}. Pass --spread off",
         KSPConvergedReasons[reason]);
  }
}

void Spreader::spread(const Field& u, Field& v) {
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
  if (std::ranges::all_of(constraint_.spreading().held, matches)) return;
  if (std::isinf(std::ranges::max(constraint_.component_scales(v))))
    return;  // The caller refuses it.

  // This starts as −δ and becomes e − δ. As δ has only held values, clearing those leaves e.
  Field rest = copy_of(u);
  for (std::size_t c = 0; c < u.size(); ++c) rest[c].add(-1, v[c]);
  for (const SpreadingStep& step : constraint_.spreading().held) {
    Slab mismatch = read(step, rest);
    if (is_zero(mismatch)) continue;
    negate(mismatch);
    solve(step, mismatch);
    step.extend.forward(mismatch, rest[step.component]);
  }
  constraint_.temper(rest, false);
  constraint_.clear_held(rest);
  for (std::size_t c = 0; c < v.size(); ++c) v[c].add(1, rest[c]);
}

void Spreader::apply_transpose(Field& gradient) {
  constraint_.temper(gradient, false);
  for (const SpreadingStep& step : constraint_.spreading().held | std::views::reverse) {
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
  for (const SpreadingStep& step : constraint_.spreading().leaks) {
    Slab component_scales(balance.comm(), step.read_shape);
    step.read.forward(balance, component_scales);
    step.extend.forward(component_scales, leak[step.component]);
  }
  constraint_.temper(leak, true);
  constraint_.clear_held(leak);
  for (std::size_t c = 0; c < v.size(); ++c) v[c].add(-1, leak[c]);
}

Slab Spreader::leaks_transposed(Field gradient) const {
  constraint_.temper(gradient, true);
  Slab balance = constraint_.make_balance();
  for (const SpreadingStep& step : constraint_.spreading().leaks) {
    Slab component_scales(balance.comm(), step.read_shape);
    step.extend.transposed(gradient[step.component], component_scales);
    step.read.transposed(component_scales, balance);
  }
  return balance;
}

}  // namespace divfree
