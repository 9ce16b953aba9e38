#include <cmath>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "divfree/enforce/mass/repair_figures.hpp"
#include "divfree/programs/mass/repair_targets.hpp"

namespace divfree {
namespace {

/// Repairs each frame into its writer, and exports it.
class FrameRepairer : public FrameProcessor<RepairFigures> {
public:
  FrameRepairer(const EnforceMassOptions& options, mass::TargetOfFrame target_of)
      : options_(options), target_of_(std::move(target_of)) {}

  RepairFigures process(const FrameContext& context, Frame frame) override {
    Stopwatch clock;
    const Slab& given = context.field[frame][0];
    const Slab& volumes = context.geometry.volumes();
    const ResultField& output = context.writers[0].field();
    Field& result = context.writers[0][frame];
    const MassGoal goal{.total = target_of_({context.input_index, frame}),
                        .bounds = bounds_for(output.stored),
                        .method = options_.method};
    double mass_before = 0;
    try {
      mass_before = enforce_mass(given, volumes, goal, result[0]);
    } catch (const Error&) {
      refuse_bad_value(context, frame);
      throw;
    }
    context.seconds.solve += clock.lap();

    const RepairFigures figures =
        measure_repair(given, volumes, goal, mass_before, result[0], [&] { output.round(result); });
    if (std::isnan(figures.mass_after))
      fail("the repaired values are out of the stored type's range. Pass --dtype f64");
    context.seconds.check += clock.lap();

    export_frame(context, frame, given, result[0]);
    // NaN tells the writer to keep what the input stored.
    for (Index p = 0; p < volumes.size(); ++p) {
      if (volumes.values()[p] == 0) result[0].values()[p] = NAN;
    }
    return figures;
  }

private:
  [[nodiscard]] Bounds bounds_for(const StoredField& output) const {
    if (output.arrays[0].type != NumberType::float32) return options_.bounds;
    return float32_bounds(options_.bounds, output.scaling(0).scale, output.scaling(0).offset);
  }

  /// If a value that is not finite has stopped the repair, says where the file holds it.
  static void refuse_bad_value(const FrameContext& context, Frame frame) {
    const auto is_bad = [&](Index p, double value) {
      return !std::isfinite(value) && context.geometry.is_active(p);
    };
    if (const auto found = context.field.find_bad_value(frame, is_bad))
      refuse("{}. Repair it, or select other frames", *found);
  }

  static void export_frame(const FrameContext& context, Frame frame, const Slab& given,
                           const Slab& repaired) {
    const auto correction = [&](int /*c*/, Slab& out) {
      out.assign(repaired);
      out.add(-1, given);
    };
    context.export_frame(
        frame, {{"density", false, [&](int /*c*/, Slab& out) { out.assign(repaired); }},
                {"density_original", false, [&](int /*c*/, Slab& out) { out.assign(given); }},
                {"correction", false, correction}});
  }

  const EnforceMassOptions& options_;
  mass::TargetOfFrame target_of_;
};

void report_repairs(Job& job, const std::vector<FrameRow<RepairFigures>>& rows, MassMethod method) {
  std::vector<RepairFigures> frames;
  for (const auto& row : rows) frames.push_back(row.figures);
  const RepairSummary summary = summarise_repairs(frames, method);

  Report& report = job.report();
  job.report_frames(rows);
  const auto set_column = [&](const std::string& key, const auto& figure) {
    std::vector<double> values;
    for (const RepairFigures& frame : frames) values.push_back(std::invoke(figure, frame));
    report.set("frames." + key, values);
  };
  set_column("drift_after", &RepairFigures::drift_after);
  set_column("drift_before", &RepairFigures::drift_before);
  set_column("mass_after", &RepairFigures::mass_after);
  set_column("mass_before", &RepairFigures::mass_before);
  set_column("target", &RepairFigures::target);
  set_column("spilled", &RepairFigures::spilled);
  report.set("drift.before", summary.drift_before);
  report.set("drift.after", summary.drift_after);
  report.set("change", summary.change);
  report.set("at_bounds", summary.at_bounds);
  report.set("off_bounds", summary.off_bounds);
  report.set("spilled", summary.spilled);
  report.line("Drift", "{drift.before} -> {drift.after} from the target");
  report.line(
      "Change",
      "{change:%} of the field; values at a bound: {at_bounds}, moved off one: {off_bounds}");
  if (summary.spill_note) report.note(*summary.spill_note);
}

std::string describe_target(MassTarget target, const std::string& given) {
  if (target == MassTarget::first) return "the first frame's total";
  return target == MassTarget::budget ? "the first frame's total, less the outflow since" : given;
}

}  // namespace

ExitCode enforce_mass_files(const Comm& world, EnforceMassOptions options, std::ostream& out) {
  mass::choose_field(world, options, false);
  const MassTarget target = choose_repair_target(
      mass::asked_target(options), !options.density.empty(), mass::flow_kind(options));
  const bool has_flow = target == MassTarget::budget;
  if (options.mass.empty()) options.mass = has_flow ? "budget" : "first";

  Job job(world, options.common, {.name = "enforce_mass"}, out);
  std::vector<mass::MassInputs> inputs;
  OutputPlan plan{.record = {{"mass", options.mass}},
                  .vtk_arrays = {"density", "density_original", "correction"}};
  if (!options.velocity.empty()) plan.record["velocity"] = options.velocity;
  if (!options.momentum.empty()) plan.record["momentum"] = options.momentum;
  job.describe([&](InputField& input) {
    inputs.push_back(mass::describe_inputs(input, options));
    input.spec.facts.push_back({"Target", describe_target(target, options.mass), "--mass"});
    plan.fields.push_back(
        {ResultField::replacing(input.spec.field, input.selected, options.common.float64)});
  });
  plan.other_inputs = mass::files_of(inputs);
  if (!job.start(plan, [&](std::size_t /*index*/) { return mass::memory_needs(has_flow); }))
    return ExitCode::done;

  const MassGoal goal{.bounds = options.bounds, .method = options.method};
  FrameRepairer repairer(options, mass::find_targets(job, inputs, target, goal));
  report_repairs(job, job.run(repairer), options.method);
  return job.finish(ExitCode::done);
}

}  // namespace divfree
