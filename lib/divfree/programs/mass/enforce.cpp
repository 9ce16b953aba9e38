#include <cmath>

#include "divfree/programs/mass/measure.hpp"

namespace divfree {
namespace {

using mass::Row;
using mass::Task;
using Targets = std::function<double(std::size_t index, Frame frame)>;

struct Repaired {
  double before = 0, after = 0, target = 0, scale = 0;
  double distance = 0, norm = 0, at_bounds = 0, off_bounds = 0;
  double moved = 0, spilled = 0;
};
using Rows = std::vector<FrameRow<Repaired>>;

/// The nearest value to a bound that float32 can hold, on its inner side.
double storable(double bound, double inward, const StoredField& stored) {
  if (stored.arrays[0].type != NumberType::float32 || std::isinf(bound)) return bound;
  const Scaling scaling = stored.scaling(0);
  auto value = static_cast<float>(scaling.undo(bound));
  if (inward * (scaling.apply(value) - bound) < 0)
    value = std::nextafter(value, inward * scaling.scale > 0 ? INFINITY : -INFINITY);
  return scaling.apply(value);
}

class Repair : public FrameProcessor<Repaired> {
public:
  Repair(const EnforceMassOptions& options, Targets targets)
      : options_(options), targets_(std::move(targets)) {}

  Repaired process(const FrameContext& context, Frame frame) override {
    Stopwatch clock;
    const Slab& given = context.field[frame][0];
    const Slab& volumes = context.geometry.volumes();
    const Totals old = integrate(given, volumes);
    if (std::isnan(old.sum)) {
      const auto is_bad = [&](Index p, double value) {
        return !std::isfinite(value) && context.geometry.is_active(p);
      };
      refuse("{}. Repair it, or select other frames",
             context.field.find_bad_value(frame, is_bad).value_or("the total overflows"));
    }
    const double wanted = targets_(context.input_index, frame);
    if (!std::isfinite(wanted))
      refuse(
          "the target is not finite, because an earlier frame or its flow is not. Repair that, or "
          "give --mass a number");
    const ResultField& result = context.writers[0].field();
    const Bounds bounds{storable(options_.bounds.low, 1, result.stored),
                        storable(options_.bounds.high, -1, result.stored)};
    Field& fixed = context.writers[0][frame];
    Slab& values = fixed[0];
    enforce_mass(given, volumes, wanted, bounds, options_.method, values);
    context.seconds.solve += clock.lap();
    const MovedMass amounts = measure_moved_mass(given, volumes, bounds, values);

    result.round(fixed);
    const Totals now = integrate(values, volumes);
    if (std::isnan(now.sum))
      fail("the repaired values are out of the stored type's range. Pass --dtype f64");
    std::array<double, 3> sums{};
    auto& [distance, norm, at_bounds] = sums;
    for (Index p = 0; p < values.size(); ++p) {
      if (volumes.values()[p] == 0) continue;
      distance += std::pow(values.values()[p] - given.values()[p], 2);
      norm += std::pow(given.values()[p], 2);
      at_bounds += values.values()[p] <= bounds.low || values.values()[p] >= bounds.high ? 1 : 0;
    }
    context.comm.sum_each(sums);
    const Repaired figures{
        .before = old.sum,
        .after = now.sum,
        .target = wanted,
        .scale = std::max(std::abs(wanted), now.magnitude),
        .distance = distance,
        .norm = norm,
        .at_bounds = at_bounds,
        .off_bounds = static_cast<double>(count_moved_off_bounds(given, volumes, bounds, values)),
        .moved = amounts.total,
        .spilled = amounts.at_bounds};
    context.seconds.check += clock.lap();
    const auto correction = [&](int /*c*/, Slab& out) {
      out.assign(values);
      out.add(-1, given);
    };
    context.export_frame(
        frame, {{"density", false, [&](int /*c*/, Slab& out) { out.assign(values); }},
                {"density_original", false, [&](int /*c*/, Slab& out) { out.assign(given); }},
                {"correction", false, correction}});
    for (Index p = 0; p < values.size(); ++p)
      values.values()[p] = volumes.values()[p] == 0 ? NAN : values.values()[p];
    return figures;
  }

private:
  const EnforceMassOptions& options_;
  Targets targets_;
};

/// Every frame's target comes from the first frame as it is stored, so that no rounding adds up.
Targets measure_targets(Job& job, const std::vector<Task>& tasks, bool follows_budget) {
  std::map<std::string, Index> first_times;
  for (const InputField& input : job.inputs())
    first_times.emplace(input.spec.scope.group, input.selected.times.begin);
  mass::Measure measure(tasks, false);
  const std::vector<Row> rows = job.measure(measure, [&](const InputField& input) {
    const Index first = first_times.at(input.spec.scope.group);
    return follows_budget
               ? input.selected
               : Frames{input.selected.samples, input.selected.times.intersect({first, first + 1})};
  });
  std::map<std::pair<std::string, Index>, std::vector<double>> totals;
  for (const auto& sample : mass::by_sample(job, rows)) {
    if (mass::region_moves(sample)) {
      refuse(
          "the mask or solid moves, and the budget knows only the flux through sides at rest. Give "
          "--mass the totals");
    }
    std::vector<double> times;
    std::vector<double> outflows;
    for (const Row* row : sample) {
      times.push_back(job.inputs()[row->input_index].spec.time(row->frame));
      outflows.push_back(row->figures.outflow);
    }
    std::vector<double> values = mass::integrate_in_time(times, outflows).values;
    for (double& value : values) value = sample[0]->figures.density.sum - value;
    totals[{job.inputs()[sample[0]->input_index].spec.scope.group, sample[0]->frame.sample}] =
        values;
  }
  return [&job, totals, first_times, follows_budget](std::size_t index, Frame frame) {
    const std::string& group = job.inputs()[index].spec.scope.group;
    return totals.at(
        {group, frame.sample})[follows_budget ? frame.time - first_times.at(group) : 0];
  };
}

void report_spill(Report& report, const Rows& rows, MassMethod method) {
  std::vector<double> shares;
  double of_total = 0;
  for (const auto& row : rows) {
    const Repaired& f = row.figures;
    const bool exceeds_rounding = f.spilled > 1e-13 * f.scale;
    shares.push_back(exceeds_rounding ? f.spilled / f.moved : 0);
    if (f.scale > 0) of_total = std::max(of_total, f.spilled / f.scale);
  }
  const double share = std::ranges::max(shares);
  report.set("frames.spilled", shares);
  report.set("spilled", share);
  if (method != MassMethod::interior || share == 0) return;
  report.note(fmt::format(
      "in {} of {} frames the values between the bounds could not take the whole correction, so up "
      "to {:.3g}% of it ({:.3g}% of the total) was spread over places at a bound, such as a pure "
      "phase or dry land. To keep those as they are, correct after every step of the model, while "
      "the drift is small, or move the interface first. Check also --mass, --min and --max",
      std::ranges::count_if(shares, [](double input) { return input > 0; }), rows.size(),
      100 * share, 100 * of_total));
}

void report_repair(Job& job, const Rows& rows, MassMethod method) {
  Report& report = job.report();
  job.report_frames(rows);
  std::map<std::string, std::vector<double>> columns;
  Repaired sums;
  for (const auto& row : rows) {
    const Repaired& f = row.figures;
    const double size = f.scale > 0 ? f.scale : 1;
    columns["mass_before"].push_back(f.before);
    columns["mass_after"].push_back(f.after);
    columns["target"].push_back(f.target);
    columns["drift_before"].push_back(std::abs(f.before - f.target) / size);
    columns["drift_after"].push_back(std::abs(f.after - f.target) / size);
    sums.distance += f.distance;
    sums.norm += f.norm;
    sums.at_bounds += f.at_bounds;
    sums.off_bounds += f.off_bounds;
  }
  for (const auto& [key, values] : columns) report.set("frames." + key, values);
  report.set("drift.before", std::ranges::max(columns["drift_before"]));
  report.set("drift.after", std::ranges::max(columns["drift_after"]));
  report.set("change", sums.norm > 0       ? std::sqrt(sums.distance / sums.norm)
                       : sums.distance > 0 ? 1.0
                                           : 0.0);
  report.set("at_bounds", static_cast<Index>(sums.at_bounds));
  report.set("off_bounds", static_cast<Index>(sums.off_bounds));
  report.line("Drift", "{drift.before} -> {drift.after} from the target");
  report.line(
      "Change",
      "{change:%} of the field; values at a bound: {at_bounds}, moved off one: {off_bounds}");
  report_spill(report, rows, method);
}

}  // namespace

ExitCode enforce_mass_files(const Comm& world, EnforceMassOptions options, std::ostream& out) {
  const bool has_flow = !(options.velocity + options.momentum).empty();
  if (options.mass.empty()) options.mass = has_flow ? "budget" : "first";
  if (has_flow != (options.mass == "budget") || (has_flow && options.density.empty())) {
    refuse(
        "the target 'budget' takes --density, and --velocity or --momentum; no other takes a flow. "
        "Add or drop one");
  }
  mass::choose_field(world, options, false);
  Job job(world, options.common, {.name = "enforce_mass"}, out);
  std::vector<Task> tasks;
  OutputPlan plan{.record = {{"mass", options.mass}},
                  .vtk_arrays = {"density", "density_original", "correction"}};
  if (!options.velocity.empty()) plan.record["velocity"] = options.velocity;
  if (!options.momentum.empty()) plan.record["momentum"] = options.momentum;
  job.describe([&](InputField& input) {
    tasks.push_back(mass::describe_task(input, options));
    input.spec.facts.push_back({"Target",
                                options.mass == "first" ? "the first frame's total"
                                : options.mass == "budget"
                                    ? "the first frame's total, less the outflow since"
                                    : options.mass,
                                "--mass"});
    plan.fields.push_back(
        {ResultField::replacing(input.spec.field, input.selected, options.common.float64)});
  });
  plan.other_inputs = mass::files_of(tasks);
  if (!job.start(plan, [&](std::size_t /*index*/) {
        return has_flow ? MemoryNeeds{.values_per_frame = 5, .working_values = 80}
                        : MemoryNeeds{.values_per_frame = 1, .working_values = 1};
      }))
    return ExitCode::done;
  Targets targets = [&](std::size_t index, Frame frame) { return tasks[index].totals->at(frame); };
  if (!tasks[0].totals) targets = measure_targets(job, tasks, has_flow);
  Repair repair(options, targets);
  report_repair(job, job.run(repair), options.method);
  return job.finish(ExitCode::done);
}

}  // namespace divfree
