#include "divfree/enforce/projection/projector.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "divfree/base/error.hpp"
#include "divfree/base/stopwatch.hpp"
#include "divfree/operators/grid/grid_constraint.hpp"

namespace divfree {
namespace {

/// After the usual passes, a projection goes on only while each further one halves the divergence.
constexpr int usual_passes = 3;
constexpr int most_passes = 20;
/// A result is refined if its divergence, relative to its own size, is this many tolerances.
constexpr double refinement_threshold = 5;
constexpr int most_refinements = 4;

/// Raises each scale to the other's, if that is larger.
void raise_to(std::vector<double>& scales, const std::vector<double>& others) {
  for (std::size_t c = 0; c < scales.size(); ++c) scales[c] = std::max(scales[c], others[c]);
}

/// Whether any component has shrunk by enough to call for a refinement.
bool has_shrunk(const std::vector<double>& scales, const std::vector<double>& before) {
  for (std::size_t c = 0; c < scales.size(); ++c) {
    if (refinement_threshold * scales[c] < before[c]) return true;
  }
  return false;
}

}  // namespace

Projector::Projector(std::shared_ptr<Constraint> constraint, const ProjectorOptions& options)
    : constraint_(std::move(constraint)),
      tolerance_(options.tolerance),
      solver_(constraint_->laplacian(), options.petsc),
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
  constraint_->held_values().find_null_space(solve, with_source);
}

int Projector::solve(const Slab& balance, const Projection& so_far) {
  // A source can ask for far more flow than the input has, as when the input is zero. The input's
  // scales then mean nothing, so this pass only reduces the residual enough to find the true ones.
  constexpr double beyond_input = 100;
  constexpr double first_reduction = 1e-6;
  const Divergence& divergence = constraint_->divergence();
  const bool scales_are_unknown = so_far.after.value > beyond_input;
  const std::vector<double> scales =
      scales_are_unknown ? std::vector<double>(3, 1) : so_far.component_scales;
  // The solver aims below the tolerance, since the measure of v carries rounding of its own.
  const double target =
      scales_are_unknown ? first_reduction * divergence.relative_divergence(balance, scales).value
                         : tolerance_ / 2;
  return solver_.solve(balance, step_, [&](const Slab& residual) {
    return divergence.relative_divergence(residual, scales).value / target;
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
  const Divergence& divergence = constraint_->divergence();
  Stopwatch clock;
  Projection result;
  // If there is nothing to impose, u is not copied to v. The first correction then writes v,
  // which saves a pass over memory.
  const bool spreads_leaks = spreads && spreader_.spreads_leaks();
  bool v_is_written = constraint_->held_values().any() || source != nullptr || spreads_leaks;
  const std::vector<double> input_scales = v_is_written
                                               ? divergence.copy_and_apply(u, v, before_)
                                               : divergence.apply_and_measure_scale(u, before_);
  if (std::isinf(std::ranges::max(input_scales)))
    refuse("the field has a value that is not finite");
  if (multiplier_) multiplier_->fill(0);
  source_.reset();
  if (source != nullptr) {
    before_.add(-1, source->integrals);
    source_ = {constraint_->make_balance(), source->uncertainty, source->from_density};
    source_->integrals.assign(source->integrals);
  }

  std::vector<double> own_scales = input_scales;
  const auto measure = [&](double limit = HUGE_VAL) {
    result.component_scales = own_scales = divergence.apply_and_measure_scale(v, after_);
    raise_to(result.component_scales, input_scales);
    if (source_) after_.add(-1, source_->integrals);
    result.after = divergence.relative_divergence_up_to(after_, result.component_scales, limit);
  };
  // Before the first pass, it only matters whether the divergence is over the tolerance. With a
  // source, `solve` also asks how far over it is.
  const double first_limit = source_ ? HUGE_VAL : tolerance_;
  if (v_is_written) {
    result.fixed = constraint_->held_values().impose(v, fixed, source_ ? &*source_ : nullptr);
    if (spreads) spreader_.spread_mismatch(u, v);
    measure(first_limit);
    if (std::isinf(std::ranges::max(result.component_scales))) {
      refuse("a value on a fixed side is not finite. Check {}", Option{"boundary-values"});
    }
    if (spreads_leaks && result.after.value > tolerance_) {
      spreader_.spread_leaks(after_, v);
      measure(first_limit);
    }
  } else {
    result.component_scales = input_scales;
    result.after = divergence.relative_divergence_up_to(before_, input_scales, first_limit);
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
          "{:.3g}. Loosen {}, or change any PETSc options",
          result.after.value, result.passes, solver_.name(), tolerance_, Option{"solver-tol"});
    }
    result.iterations += solve(v_is_written ? after_ : before_, result);
    if (std::exchange(v_is_written, true)) {
      divergence.subtract_gradient(step_, v, GradientOn::free_values);
    } else {
      divergence.copy_less_gradient(u, step_, v);
    }
    if (multiplier_) multiplier_->add(1, step_);
    ++result.passes;
    result.solve_seconds += std::exchange(result.check_seconds, 0) + clock.lap();
    measure();
    result.check_seconds = clock.lap();
  }

  // The tolerance was relative to the input. If little of that is left, as of a gradient, the
  // result must still be divergence-free at its own size, which is all that a check of it can know.
  for (int k = 0; k < most_refinements && spreads && has_shrunk(own_scales, input_scales); ++k) {
    Projection own;
    own.component_scales = own_scales;
    if (divergence.relative_divergence(after_, own_scales).value <=
        refinement_threshold * tolerance_)
      break;
    if (!source_ && std::ranges::max(own_scales) <=
                        std::numeric_limits<double>::epsilon() * std::ranges::max(input_scales)) {
      for_each_value(v, [&](Index number, double& value) {
        if (constraint_->norm().is_active(number)) value = 0;
      });
    } else {
      // The held values, too, were exact only to a rounding of the input.
      constraint_->held_values().impose(v, {.balance = true}, source_ ? &*source_ : nullptr);
      own.after = measure_again(v, own_scales);
      result.iterations += solve(after_, own);
      divergence.subtract_gradient(step_, v, GradientOn::free_values);
      if (multiplier_) multiplier_->add(1, step_);
    }
    measure();
    result.solve_seconds += clock.lap();
  }
  if (!v_is_written) {
    assign(v, u);
    constraint_->held_values().impose(v, fixed, nullptr);  // Only the values on a pole can change.
    after_.assign(before_);
  }
  result.before = divergence.relative_divergence(before_, result.component_scales);
  result.check_seconds += clock.lap();
  return result;
}

Peak Projector::measure_again(const Field& v, std::span<const double> component_scales) {
  const Divergence& divergence = constraint_->divergence();
  divergence.apply(v, after_);
  if (source_) after_.add(-1, source_->integrals);
  return divergence.relative_divergence(after_, component_scales);
}

void Projector::apply_adjoint(Field& gradient, bool values_given) {
  // The forward map is v = Π (I − Q T D) (H u + Q R (u − H u)), where
  //   H imposes the held values, and Q clears them. Both are self-adjoint in W.
  //   R spreads a mismatch in the held values, and T spreads leaks; see Spreader.
  //   Π = I − Q W⁻¹ Dᵀ L⁺ D is the projection proper, whose adjoint is I − W⁻¹ Dᵀ L⁺ D Q.
  // If the fixed values are given, Q takes the place of H. The transpose is W (the adjoint) W⁻¹,
  // and the factors are applied below from left to right. `projected` is always Q `gradient`.
  require_shapes(gradient);
  const Divergence& divergence = constraint_->divergence();
  const WeightedNorm& norm = constraint_->norm();
  norm.divide_by_weights(gradient);
  Field free = copy_of(gradient);
  constraint_->held_values().clear(free);
  Field projected = constraint_->make_field();
  const bool keeps_multiplier = multiplier_.has_value();
  if (!keeps_multiplier) multiplier_.emplace(constraint_->make_balance());
  project(free, projected, {}, nullptr, false);
  divergence.subtract_gradient(*multiplier_, gradient, GradientOn::all_values);
  if (!keeps_multiplier) multiplier_.reset();

  if (spreader_.spreads_leaks()) {
    assign(free, projected);
    norm.multiply_by_weights(free);
    const Slab leaks = spreader_.transpose_leaks(std::move(free));
    divergence.subtract_gradient(leaks, gradient, GradientOn::all_values);
    divergence.subtract_gradient(leaks, projected, GradientOn::free_values);
  }
  const bool spreads = spreader_.spreads_mismatch();
  if (spreads) {
    norm.multiply_by_weights(projected);
    spreader_.transpose_mismatch(projected);
    norm.divide_by_weights(projected);
    for (std::size_t c = 0; c < gradient.size(); ++c) gradient[c].add(-1, projected[c]);
  }
  if (values_given) {
    constraint_->held_values().clear(gradient);
  } else {
    constraint_->held_values().impose(gradient, {.balance = true}, nullptr);
  }
  for (std::size_t c = 0; spreads && c < gradient.size(); ++c) gradient[c].add(1, projected[c]);
  norm.multiply_by_weights(gradient);
}

}  // namespace divfree
