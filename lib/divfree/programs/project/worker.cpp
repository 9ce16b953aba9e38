#include "divfree/programs/project/worker.hpp"

#include <cmath>

#include "divfree/base/stopwatch.hpp"
#include "divfree/operators/make_constraint.hpp"

namespace divfree::project {
namespace {

bool is_single(const ResultField& result) {
  return result.stored.precision() > precision(NumberType::float64);
}

/// The divergence that a file may show, once rounding to its type has added to the solver's.
double stored_tolerance(const ResultField& result, double tolerance) {
  return is_single(result) ? tolerance + 1e-6 : std::max(1.01 * tolerance, 1e-10);
}

}  // namespace

std::vector<std::string> vtk_arrays(const ProjectOptions& options) {
  std::vector<std::string> names{"velocity",          "velocity_original", "correction",
                                 "divergence_before", "divergence_after",  "lambda"};
  if (!options.reference.empty())
    names.insert(names.end(), {"reference", "error_before", "error_after"});
  return names;
}

FieldDifference move_reference(Projector& projector, const FieldComparison& comparison,
                               const Field& reference, Field& scratch, FixedValues fixed,
                               const Source* source) {
  fixed.balance = true;
  const double scale =
      std::ranges::max(projector.project(reference, scratch, fixed, source).component_scales);
  return comparison.compare(scratch, reference, scale);
}

Worker::Worker(const ProjectOptions& options, const std::vector<Task>& tasks, bool keeps_multiplier)
    : options_(options), tasks_(tasks), projector_options_{options.tolerance, keeps_multiplier} {}

void Worker::begin_input(const FrameContext& context) {
  inputs_.emplace(context.comm, context.input, tasks_[context.input_index], options_);
  projector_options_.expect_source = tasks_[context.input_index].has_source();
}

void Worker::prepare(const FrameContext& context) {
  const Task& task = tasks_[context.input_index];
  const Domain* domain = context.geometry.domain();
  projector_.reset();
  density_.reset();
  weight_.reset();
  constraint_ = nullptr;
  constraint_ =
      make_constraint(context.geometry, task.correction, !task.is_plain_box(context.input.spec));
  opinion_ = domain == nullptr
                 ? divfree::independent_divergence(context.comm, *context.geometry.mesh())
                 : divfree::independent_divergence(*domain, *task.scheme);
  view_ = constraint_->point_view();
  comparison_ = make_comparison(context.geometry, *constraint_);
  reach_ = find_reach(context.geometry, *constraint_);
}

void Worker::use_medium(const Slab* density, const Slab* weight) {
  const bool new_density = keep_if_changed(density_, density);
  if (keep_if_changed(weight_, weight) || new_density) {
    constraint_->set_medium(density, weight);
    if (projector_) projector_->refresh();
  }
  if (!projector_) projector_.emplace(constraint_, projector_options_);
}

std::optional<FrameRecord> Worker::process(const FrameContext& context, Frame frame) {
  Stopwatch clock;
  const Inputs& inputs = *inputs_;
  const WeightedNorm& norm = constraint_->norm();
  const auto counts = [&](Index point) { return context.geometry.is_active(point); };
  FrameReader::Test is_bad;
  if (!norm.all_active())
    is_bad = [&](Index number, double value) {
      return !std::isfinite(value) && norm.is_active(number);
    };
  std::optional<std::string> bad_input = context.field.find_bad_value(frame, is_bad);
  if (!bad_input) bad_input = inputs.find_bad_scalar(frame, counts);
  const std::optional<std::string> bad_reference =
      inputs.reference ? inputs.reference->find_bad_value(frame, is_bad) : std::nullopt;
  if ((bad_input || bad_reference) && !options_.skip_bad_frames) {
    refuse("{}. Repair it{} or pass --skip-bad-frames to {}",
           bad_input ? *bad_input : *bad_reference,
           context.input.spec.geometry.mesh || context.input.spec.mask
               ? ","
               : ", leave that place out with --mask,",
           bad_input ? "leave such frames as they are" : "leave such frames out of the error");
  }
  context.seconds.read += clock.lap();
  if (bad_input) {
    for (FrameWriter& writer : context.writers) writer.skip(frame);
    return std::nullopt;
  }

  reach_.require_enough();
  const Problem problem{context.field[frame],
                        inputs.reference && !bad_reference ? &(*inputs.reference)[frame] : nullptr,
                        inputs.fixed_values(frame), inputs.divergence(frame, counts),
                        tasks_[context.input_index].density_changes};
  use_medium(inputs.density(frame), inputs.weight(frame));
  context.seconds.setup += clock.lap();
  Field& v = context.writers[0][frame];
  FrameRecord record = project(problem, context.writers[0].field(), v, context.seconds);
  for (double& flux : record.fluxes) flux *= context.input.spec.geometry.thickness();
  record.figures.fixed.imbalance *= context.input.spec.geometry.thickness();
  if (options_.save_multiplier)
    view_->multiplier(projector_->multiplier(), context.writers[1][frame][0]);
  context.export_frame(frame, export_arrays(problem, v));
  constraint_->held_values().blank_ignored(v);
  return record;
}

double Worker::independent_divergence(const Problem& problem, const Field& field,
                                      const std::vector<double>& component_scales) {
  const Slab* source = problem.divergence ? &problem.divergence->values : nullptr;
  Field storage;
  const Field& flux = constraint_->divergence().mass_flux(field, storage);
  return opinion_->measure(flux, source, component_scales);
}

FrameRecord Worker::project(const Problem& problem, const ResultField& stored, Field& v,
                            Seconds& seconds) {
  Projector& projector = *projector_;
  const Constraint& constraint = *constraint_;
  const auto& [u, reference, fixed, divergence, density_changes] = problem;
  const Stopwatch clock;
  std::optional<Source> source;
  if (divergence)
    source = {constraint.divergence().integrate(divergence->values), divergence->uncertainty,
              density_changes};
  FrameRecord record;
  FrameFigures& figures = record.figures;
  if (reference != nullptr) {
    record.errors.emplace().reference_moved =
        move_reference(projector, *comparison_, *reference, v, fixed, source ? &*source : nullptr);
  }

  const Projection result = projector.project(u, v, fixed, source ? &*source : nullptr);
  figures.before = result.before;
  figures.after =
      stored.round(v) ? projector.measure_again(v, result.component_scales) : result.after;
  if (!(figures.after.value <= stored_tolerance(stored, options_.tolerance))) {
    fail(
        "rounding to the stored type leaves a relative divergence of {:.3g}: the values are out of "
        "its "
        "range, or small beside their offset. Pass --dtype f64, or store physical values",
        figures.after.value);
  }
  figures.second_before = independent_divergence(problem, u, result.component_scales);
  figures.second_after = independent_divergence(problem, v, result.component_scales);
  figures.reach = reach_;
  figures.fixed = result.fixed;
  figures.passes = result.passes;
  figures.iterations = result.iterations;
  record.solver = projector.solver_name();
  record.second_scheme = opinion_->scheme();

  double scale = std::ranges::max(result.component_scales);
  figures.change = comparison_->compare(v, u, scale);
  // A field that was zero has changed by 100%.
  for (Distance* part : {&figures.change.values, &figures.change.gradients, &figures.change.shear})
    part->norm = part->norm == 0 ? part->distance : part->norm;
  figures.has_walls = comparison_->has_walls() ? 1 : 0;
  if (reference != nullptr) {
    scale = std::max(scale, std::ranges::max(constraint.divergence().component_scales(*reference)));
    record.errors->before = comparison_->compare(u, *reference, scale);
    record.errors->after = comparison_->compare(v, *reference, scale);
  }
  const std::vector<SideFlux> before = constraint.divergence().side_fluxes(u);
  const std::vector<SideFlux> after = constraint.divergence().side_fluxes(v);
  for (std::size_t s = 0; s < before.size(); ++s) {
    record.sides.push_back(before[s].side);
    record.fluxes.insert(record.fluxes.end(), {before[s].outflow, after[s].outflow});
  }
  seconds.solve += result.solve_seconds;
  seconds.check += clock.seconds() - result.solve_seconds;
  return record;
}

std::vector<ExportArray> Worker::export_arrays(const Problem& problem, const Field& v) const {
  const PointView& view = *view_;
  const Projector& projector = *projector_;
  const Field& u = problem.u;
  const Field* reference = problem.reference;
  std::vector<ExportArray> arrays;
  const auto add_vector = [&](const char* name, const Field& field, const Field* less) {
    arrays.push_back({name, true, [&, less](int c, Slab& values) {
                        view.component(field, c, values);
                        if (less == nullptr) return;
                        Slab other(values.comm(), values.shape());
                        view.component(*less, c, other);
                        values.add(-1, other);
                      }});
  };
  const auto add_divergence = [&](const char* name, const Slab& balance) {
    arrays.push_back(
        {name, false, [&](int /*c*/, Slab& values) { view.divergence(balance, values); }});
  };
  add_vector("velocity", v, nullptr);
  add_vector("velocity_original", u, nullptr);
  add_vector("correction", v, &u);
  add_divergence("divergence_before", projector.balance_before());
  add_divergence("divergence_after", projector.balance_after());
  arrays.push_back({"lambda", false, [&](int /*c*/, Slab& values) {
                      view.multiplier(projector.multiplier(), values);
                    }});
  if (reference != nullptr) {
    add_vector("reference", *reference, nullptr);
    add_vector("error_before", u, reference);
    add_vector("error_after", v, reference);
  }
  return arrays;
}

}  // namespace divfree::project
