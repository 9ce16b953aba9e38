#include "divfree/programs/values.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "divfree/programs/common/job.hpp"
#include "divfree/programs/values/frame_enforcer.hpp"
#include "divfree/programs/values/report.hpp"

namespace divfree {
namespace {

using values::InputConditions;

/// Parses the conditions for an input, and adds them to its facts.
InputConditions describe_conditions(InputField& input, const ValueSpec& asked) {
  FieldSpec& spec = input.spec;
  const std::vector<const FieldSpec*>& series = input.series->parts();
  const ValueConditions conditions(
      asked, spec.geometry,
      {.components = static_cast<int>(spec.field.components.size()),
       .has_time_axis =
           series.size() > 1 || spec.field.arrays[0].axes.find('t') != std::string::npos,
       .times_known = spec.times_known});
  if (conditions.has_boundary()) spec.facts.push_back({"Boundary", asked.boundary, "--boundary"});
  if (conditions.has_neumann()) spec.facts.push_back({"Neumann", asked.neumann, "--neumann"});
  if (conditions.has_initial()) spec.facts.push_back({"Initial", asked.initial, "--initial"});
  if (conditions.group().size() > 1) {
    const char* kind = conditions.is_vector() ? ", of a vector" : ", of scalars";
    spec.facts.push_back({"Symmetry", asked.symmetry + kind, "--symmetry"});
  }
  return {.conditions = conditions, .first = series.front(), .last = series.back()};
}

OutputPlan plan_outputs(const ValuesOptions& options, const std::vector<InputField>& inputs,
                        const std::vector<InputConditions>& described) {
  const ValueSpec& asked = options.values;
  OutputPlan plan{.record = {{"boundary", asked.boundary},
                             {"neumann", asked.neumann},
                             {"initial", asked.initial},
                             {"symmetry", asked.symmetry},
                             {"blend", fmt::format("{}", asked.blend)},
                             {"blend-time", fmt::format("{}", asked.blend_time)}},
                  .vtk_arrays = values::vtk_arrays(described[0].conditions)};
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const InputField& input = inputs[index];
    plan.fields.push_back(
        {ResultField::replacing(input.spec.field, input.selected, options.common.float64)});
    add_files(plan.other_inputs, described[index].first->field);
  }
  return plan;
}

MemoryNeeds memory_needs(const FieldSpec& spec, const ValueConditions& conditions) {
  // Each frame of a batch has its result and, with initial values, the first frame of its sample.
  return {.values_per_frame = conditions.components() * (conditions.has_initial() ? 2.0 : 1.0),
          .working_values = ValueEnforcer::values_per_point(spec.geometry, conditions)};
}

/// Returns the largest relative change of a frame.
double summarise_and_report(Job& job, const std::vector<InputConditions>& described,
                            const DoneAndSkipped<ValueFigures>& rows) {
  if (rows.done.empty()) refuse("every frame has values that are not finite. Repair the input");
  ByValueCondition<bool> asked{};
  for (const InputConditions& input : described) {
    const ByValueCondition<bool> own = input.conditions.asked();
    for (std::size_t k = 0; k < asked.size(); ++k) asked.at(k) = asked.at(k) || own.at(k);
  }
  std::vector<EnforcedFrame> frames;
  for (const auto& row : rows.done) frames.push_back({row.frame.sample, row.figures});
  const ValueSummary summary =
      summarise_values(asked, job.inputs()[0].spec.geometry, frames,
                       [&](std::size_t f) { return job.label(rows.done[f]); });

  std::vector<std::string> skipped;
  for (const FrameId& id : rows.skipped) skipped.push_back(job.label(id));
  job.report_frames(rows.done);
  values::report_summary(job.report(), summary, skipped);
  return std::ranges::max(summary.changes);
}

}  // namespace

ExitCode enforce_values_in_files(const Comm& world, const ValuesOptions& options,
                                 std::ostream& out) {
  CommonOptions common = options.common;
  common.read.kind = FieldKind::any;
  common.read.quantity = Quantity::any;
  common.read.allows_line = true;
  common.read.geometry.allows_fixed_mask_edge = true;
  Job job(world, common, {.name = "enforce_values"}, out);
  const std::vector<InputField>& inputs = job.inputs();
  std::vector<InputConditions> described;
  std::map<std::string, Index> first_selected;  // By group.
  job.describe([&](InputField& input) {
    first_selected.try_emplace(input.spec.scope.group, input.selected.times.begin);
    described.push_back(describe_conditions(input, options.values));
    described.back().first_selected = first_selected.at(input.spec.scope.group);
  });
  const auto needs = [&](std::size_t k) {
    return memory_needs(inputs[k].spec, described[k].conditions);
  };
  if (!job.start(plan_outputs(options, inputs, described), needs)) return ExitCode::done;

  values::FrameEnforcer enforcer(described, options.skip_bad_frames);
  const DoneAndSkipped<ValueFigures> rows = split_skipped(job.run(enforcer));
  double largest_change = 0;
  world.on_root([&] { largest_change = summarise_and_report(job, described, rows); });
  return job.finish_within(options.max_change, largest_change);
}

}  // namespace divfree
