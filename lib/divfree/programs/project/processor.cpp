#include "divfree/programs/project/processor.hpp"

#include <algorithm>
#include <cmath>

#include "divfree/base/stopwatch.hpp"

namespace divfree::project {
namespace {

/// @throws Error if rounding to the file's type has added far more divergence than it should.
void require_storable(const ResultField& result, double divergence, double tolerance) {
  // float32 rounds each value by 6e-8, and a balance has about ten of them. float64 is rounded only
  // by a scale or an offset, which may add a little to the solver's tolerance.
  const bool is_single = result.stored.precision() > precision(NumberType::float64);
  const double allowed = is_single ? tolerance + 1e-6 : std::max(1.01 * tolerance, 1e-10);
  if (divergence <= allowed) return;
  fail(
      "rounding to the stored type leaves a relative divergence of {:.3g}: the values are out of "
      "its range, or small beside their offset. Pass --dtype f64, or store physical values",
      divergence);
}

}  // namespace

std::vector<std::string> vtk_arrays(const ProjectOptions& options) {
  std::vector<std::string> names{"velocity",          "velocity_original", "correction",
                                 "divergence_before", "divergence_after",  "lambda"};
  if (!options.reference.empty())
    names.insert(names.end(), {"reference", "error_before", "error_after"});
  return names;
}

ProjectFrames::ProjectFrames(const ProjectOptions& options,
                             const std::vector<ProjectInputs>& inputs, bool keeps_multiplier)
    : options_(options), inputs_(inputs), keeps_multiplier_(keeps_multiplier) {}

void ProjectFrames::begin_input(const FrameContext& context) {
  readers_.emplace(context.comm, context.input, inputs_[context.input_index], options_.balance);
}

void ProjectFrames::prepare(const FrameContext& context) {
  const ProjectInputs& inputs = inputs_[context.input_index];
  meter_.reset();
  projector_.emplace(context.geometry, inputs.correction, inputs.has_medium(),
                     ProjectorOptions{.tolerance = options_.tolerance,
                                      .keep_multiplier = keeps_multiplier_,
                                      .expect_source = inputs.has_source()});
  meter_.emplace(context.geometry, *projector_);
  view_ = projector_->constraint().point_view();
}

ProjectFrames::Usable ProjectFrames::check_values(const FrameContext& context, Frame frame) const {
  const WeightedNorm& norm = projector_->constraint().norm();
  FrameReader::Test is_bad;  // Without one, the reader takes its fast way to test every value.
  if (!norm.all_active()) {
    is_bad = [&](Index number, double value) {
      return !std::isfinite(value) && norm.is_active(number);
    };
  }
  std::optional<std::string> bad_input = context.field.find_bad_value(frame, is_bad);
  if (!bad_input) bad_input = readers_->find_bad_scalar(context.geometry, frame);
  const std::optional<std::string> bad_reference = readers_->find_bad_reference(frame, is_bad);
  if ((bad_input || bad_reference) && !options_.skip_bad_frames) {
    refuse("{}. {} or pass --skip-bad-frames to {}", bad_input ? *bad_input : *bad_reference,
           remedies_for_bad_value(context.geometry.resolved()),
           bad_input ? "leave such frames as they are" : "leave such frames out of the error");
  }
  return {.input = !bad_input, .reference = !bad_reference};
}

std::optional<ProjectionFigures> ProjectFrames::process(const FrameContext& context, Frame frame) {
  Stopwatch clock;
  const Usable usable = check_values(context, frame);
  context.seconds.read += clock.lap();
  if (!usable.input) {
    for (FrameWriter& writer : context.writers) writer.skip(frame);
    return std::nullopt;
  }

  projector_->prepare(readers_->density(frame), readers_->weight(frame));
  const std::optional<WantedDivergence> divergence = readers_->divergence(context.geometry, frame);
  context.seconds.setup += clock.lap();

  const Field& u = context.field[frame];
  const Field* reference = usable.reference ? readers_->reference(frame) : nullptr;
  const ResultField& stored = context.writers[0].field();
  Field& v = context.writers[0][frame];
  ProjectionFigures figures =
      meter_->project({u, readers_->fixed_values(frame), divergence ? &*divergence : nullptr},
                      reference, v, [&](Field& result) { return stored.round(result); });
  require_storable(stored, figures.divergence_after.value, options_.tolerance);
  context.seconds.solve += meter_->solve_seconds();
  context.seconds.check += clock.lap() - meter_->solve_seconds();

  if (options_.save_multiplier)
    view_->multiplier(projector_->projector().multiplier(), context.writers[1][frame][0]);
  context.export_frame(frame, export_arrays(u, v, reference));
  projector_->constraint().held_values().blank_ignored(v);
  return figures;
}

std::vector<ExportArray> ProjectFrames::export_arrays(const Field& u, const Field& v,
                                                      const Field* reference) {
  const PointView& view = *view_;
  const Projector& projector = projector_->projector();
  std::vector<ExportArray> arrays;
  const auto add_vector = [&](const char* name, const Field& field, const Field* subtracted) {
    arrays.push_back({name, true, [&, subtracted](int c, Slab& values) {
                        view.component(field, c, values);
                        if (subtracted == nullptr) return;
                        Slab other(values.comm(), values.shape());
                        view.component(*subtracted, c, other);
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
