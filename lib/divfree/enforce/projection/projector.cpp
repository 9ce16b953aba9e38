#include "divfree/enforce/projection/projector.hpp"

#include <cmath>
#include <utility>

#include "divfree/base/error.hpp"
#include "divfree/base/stopwatch.hpp"
#include "divfree/operators/grid/grid_constraint.hpp"

namespace divfree {
namespace {

/// After the usual passes, a projection goes on only while each further one halves the divergence.
constexpr int usual_passes = 3;
constexpr int most_passes = 20;

void raise_to(std::vector<double>& component_scales, const std::vector<double>& others) {
  for (std::size_t c = 0; c < component_scales.size(); ++c)
    component_scales[c] = std::max(component_scales[c], others[c]);
}

}  // namespace

Projector::Projector(std::shared_ptr<Constraint> constraint, const ProjectorOptions& options)
    : constraint_(std::move(constraint)),
      tolerance_(options.tolerance),
      solver_(*constraint_, options.petsc),
      spreader_(*constraint_),
      before_(constraint_->make_balance()),
      after_(constraint_->make_balance()),
      step_(constraint_->make_balance()) {
  if (options.keep_multiplier) multiplier_.emplace(constraint_->make_balance());
  find_null_space(options.expect_source);
}

void Projector::find_null_space(bool with_source) {
  const auto solve = [&](const Slab& b, Slab& x, const SolveGoal& goal) {
    solver_.solve(b, x, goal);
  };
  constraint_->find_null_space(solve, with_source);
}

int Projector::solve(const Slab& balance, const Projection& so_far) {
  // A source can ask for far more flow than the input has. The first pass then finds its size.
  const bool is_faint = so_far.after.value > 100;
  const std::vector<double> component_scales =
      is_faint ? std::vector<double>(3, 1) : so_far.component_scales;
  // The solver aims below the tolerance, since the measure of v carries rounding of its own.
  const double target =
      is_faint ? 1e-6 * constraint_->relative_divergence(balance, component_scales).value
               : tolerance_ / 2;
  return solver_.solve(balance, step_, [&](const Slab& residual) {
    return constraint_->relative_divergence(residual, component_scales).value / target;
  });
}

Projector::Projector(const Domain& domain, Scheme scheme, const ProjectorOptions& options,
                     const CorrectionOptions& correction)
    : Projector(std::make_shared<GridConstraint>(domain, scheme, correction), options) {}

void Projector::require_shapes(const Field& field) const {
  if (!std::ranges::equal(field, constraint_->field_shapes(), {}, &Slab::shape)) {
    refuse(
        "the field does not have the shapes of this projector's domain. Make it with make_field");
  }
}

Projection Projector::project(const Field& u, Field& v, const FixedValues& fixed,
                              const Source* source) {
  return project(u, v, fixed, source, true);
}

Projection Projector::project(const Field& u, Field& v, const FixedValues& fixed,
                              const Source* source, bool spreads) {
  require_shapes(u);
  require_shapes(v);
  if (&u == &v) refuse("a projection needs another field for its result than its input");
  find_null_space(source != nullptr);
  Stopwatch clock;
  Projection result;
  const std::vector<double> input_speeds = constraint_->apply_and_measure_scale(u, before_);
  if (std::isinf(std::ranges::max(input_speeds)))
    refuse("the field has a value that is not finite");
  if (multiplier_) multiplier_->fill(0);
  source_.reset();
  if (source != nullptr) {
    before_.add(-1, source->integrals);
    source_ = {constraint_->make_balance(), source->uncertainty, source->from_density};
    source_->integrals.assign(source->integrals);
  }

  const auto measure = [&] {
    result.component_scales = constraint_->component_scales(v);
    raise_to(result.component_scales, input_speeds);
    result.after = measure_again(v, result.component_scales);
  };
  // With nothing to impose, v is first written by the correction, which saves a pass over it.
  const bool spreads_leaks = spreads && !constraint_->spreading().leaks.empty();
  bool is_copied = constraint_->holds_values() || source_ || spreads_leaks;
  if (is_copied) {
    assign(v, u);
    result.fixed = constraint_->impose(v, fixed, source_ ? &*source_ : nullptr);
    if (spreads) spreader_.spread(u, v);
    measure();
    if (std::isinf(std::ranges::max(result.component_scales))) {
      refuse("a value on a fixed side is not finite. Check --boundary-values");
    }
    if (spreads_leaks && result.after.value > tolerance_) {
      spreader_.spread_leaks(after_, v);
      measure();
    }
  } else {
    result.component_scales = input_speeds;
    result.after = constraint_->relative_divergence(before_, result.component_scales);
  }
  result.solve_seconds = clock.lap();

  double previous = INFINITY;
  while (!(result.after.value <= tolerance_)) {
    const bool has_stalled = !(result.after.value < previous / 2);
    previous = result.after.value;
    if (result.passes == most_passes || (result.passes >= usual_passes && has_stalled) ||
        (result.passes > 0 && std::isinf(result.after.value))) {
      fail(
          "the relative divergence is {:.3g} after {} passes of the {} solver, over the tolerance "
          "{:.3g}. Loosen --solver-tol, or change any PETSc options",
          result.after.value, result.passes, solver_.name(), tolerance_);
    }
    result.iterations += solve(is_copied ? after_ : before_, result);
    if (std::exchange(is_copied, true)) {
      constraint_->correct(step_, v, false);
    } else {
      constraint_->correct_copy(step_, u, v);
    }
    if (multiplier_) multiplier_->add(1, step_);
    ++result.passes;
    result.solve_seconds += std::exchange(result.check_seconds, 0) + clock.lap();
    measure();
    result.check_seconds = clock.lap();
  }
  if (!is_copied) {
    assign(v, u);
    after_.assign(before_);
  }
  result.before = constraint_->relative_divergence(before_, result.component_scales);
  result.check_seconds += clock.lap();
  return result;
}

Peak Projector::measure_again(const Field& v, std::span<const double> component_scales) {
  constraint_->apply(v, after_);
  if (source_) after_.add(-1, source_->integrals);
  return constraint_->relative_divergence(after_, component_scales);
}

void Projector::apply_adjoint(Field& gradient, bool values_given) {
  // The forward map is v = Π (I − Q T D) (H u + Q R (u − H u)). H imposes the held values and Q
  // clears them; both are self-adjoint in W. R and T are the spreading, and Π = I − Q W⁻¹ Dᵀ L⁺ D
  // has the adjoint I − W⁻¹ Dᵀ L⁺ D Q. Where the fixed values are given, Q takes the place of H.
  // Throughout, `projected` is Q times `gradient`.
  require_shapes(gradient);
  constraint_->weigh(gradient, true);
  Field free = copy_of(gradient);
  constraint_->clear_held(free);
  Field projected = constraint_->make_field();
  const bool keeps_multiplier = multiplier_.has_value();
  if (!keeps_multiplier) multiplier_.emplace(constraint_->make_balance());
  project(free, projected, {}, nullptr, false);
  constraint_->correct(*multiplier_, gradient, true);
  if (!keeps_multiplier) multiplier_.reset();

  if (!constraint_->spreading().leaks.empty()) {
    assign(free, projected);
    constraint_->weigh(free, false);
    const Slab leaks = spreader_.leaks_transposed(std::move(free));
    constraint_->correct(leaks, gradient, true);
    constraint_->correct(leaks, projected, false);
  }
  const bool spreads = !constraint_->spreading().held.empty();
  if (spreads) {
    constraint_->weigh(projected, false);
    spreader_.apply_transpose(projected);
    constraint_->weigh(projected, true);
    for (std::size_t c = 0; c < gradient.size(); ++c) gradient[c].add(-1, projected[c]);
  }
  if (values_given) {
    constraint_->clear_held(gradient);
  } else {
    constraint_->impose(gradient, {.balance = true}, nullptr);
  }
  for (std::size_t c = 0; spreads && c < gradient.size(); ++c) gradient[c].add(1, projected[c]);
  constraint_->weigh(gradient, false);
}

}  // namespace divfree
