#include "divfree/programs/values.hpp"

#include "divfree/programs/values/mask_edge.hpp"
#include "divfree/programs/values/worker.hpp"

namespace divfree {
namespace {

using values::Figures;
using values::Task;
using Rows = std::vector<FrameRow<Figures>>;

OutputPlan plan_outputs(const ValuesOptions& options, const std::vector<InputField>& inputs,
                        const std::vector<Task>& tasks) {
  OutputPlan plan{.record = {{"boundary", options.boundary},
                             {"initial", options.initial},
                             {"symmetry", options.symmetry},
                             {"blend", fmt::format("{}", options.blend)},
                             {"blend-time", fmt::format("{}", options.blend_time)}},
                  .vtk_arrays = values::vtk_arrays(inputs[0].spec, tasks[0])};
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const InputField& input = inputs[index];
    plan.fields.push_back(
        {ResultField::replacing(input.spec.field, input.selected, options.common.float64)});
    add_files(plan.other_inputs, tasks[index].first->field);
  }
  return plan;
}

MemoryNeeds needs(const FieldSpec& spec, const Task& task) {
  const auto components = static_cast<double>(spec.field.components.size());
  const auto images = static_cast<double>(task.group.size() - 1);
  return {.values_per_frame = components * (task.initial ? 2 : 1),
          .working_values =
              components * (3 + 3 * images) + 6 + (spec.geometry.mesh || task.holds_edge ? 50 : 0)};
}

/// Returns whether the condition holds in every frame.
bool report_condition(Job& job, const Rows& rows, std::size_t k) {
  Report& report = job.report();
  const std::string name = values::condition_names.at(k);
  std::vector<double> before, after;
  Departure worst;
  std::string where;
  for (const auto& row : rows) {
    const Figures& figures = row.figures;
    before.push_back(figures.before.at(k).value);
    after.push_back(figures.after.at(k).value);
    if (after.back() <= std::max(figures.rounding, worst.value)) continue;
    worst = figures.after.at(k);
    worst.place = job.inputs()[row.input_index].spec.geometry.in_space(worst.place);
    where = job.label(row);
  }
  report.set("frames." + name + ".before", before);
  report.set("frames." + name + ".after", after);
  report.set(name + ".before", std::ranges::max(before));
  report.set(name + ".after", std::ranges::max(after));
  report.line(static_cast<char>(std::toupper(name[0])) + name.substr(1),
              fmt::format("largest error {{{0}.before}} before, {{{0}.after}} after", name));
  if (worst.value == 0) return true;
  report.set(name + ".contradiction", std::vector(worst.place.begin(), worst.place.end()));
  const bool is_extrapolated =
      name == "boundary" && job.inputs()[0].spec.geometry.grid.location != Location::nodes;
  report.note(fmt::format(
      "the conditions contradict each other: the {} condition is missed by {:.3g} at ({:.6g}, "
      "{:.6g}, {:.6g}){}. Initial values win, then symmetry, then boundary values{}",
      name, worst.value, worst.place[0], worst.place[1], worst.place[2],
      where.empty() ? "" : " in " + where,
      is_extrapolated ? ". Off nodes, extrapolation alone explains a miss of second order" : ""));
  return false;
}

/// Returns the largest relative change of a frame.
double report_change(Report& report, const Rows& rows) {
  const auto relative = [](double distance, double norm) { return norm > 0 ? distance / norm : 0; };
  std::vector<double> changes;
  Figures all{};
  for (const auto& row : rows) {
    const Figures& figures = row.figures;
    changes.push_back(relative(figures.distance, figures.norm));
    all.distance = std::hypot(all.distance, figures.distance);
    all.norm = std::hypot(all.norm, figures.norm);
    all.largest_change = std::max(all.largest_change, figures.largest_change);
  }
  report.set("frames.change", changes);
  report.set("change", relative(all.distance, all.norm));
  report.set("largest_change", all.largest_change);
  report.set("worst.change.value", std::ranges::max(changes));
  report.line("Change", "{change:%} of the field, and at most {largest_change} in a value");
  return std::ranges::max(changes);
}

/// Returns the largest relative change of a frame.
double report_figures(Job& job, const DoneAndSkipped<Figures>& outcome,
                      const std::vector<Task>& tasks) {
  Report& report = job.report();
  std::vector<std::string> skipped;
  for (const FrameId& id : outcome.skipped) skipped.push_back(job.label(id));
  const Rows& rows = outcome.done;
  if (rows.empty()) refuse("every frame has values that are not finite. Repair the input");
  job.report_frames(rows);
  const Task& task = tasks[0];
  const std::array asked{task.initial.has_value(), task.group.size() > 1, task.boundary.has_value(),
                         std::ranges::any_of(tasks, &Task::joins_ends)};
  bool is_exact = true;
  for (std::size_t k = 0; k < asked.size(); ++k) {
    if (asked.at(k) && !report_condition(job, rows, k)) is_exact = false;
  }
  const auto lacks_start = [](const auto& row) { return row.figures.lacks_start; };
  if (const auto row = std::ranges::find_if(rows, lacks_start); row != rows.end()) {
    is_exact = false;
    report.note(
        fmt::format("the first frame of sample {} has values that are not finite, so its initial "
                    "values are not enforced",
                    row->frame.sample));
  }
  report.set("exact", is_exact);
  report.set("skipped", skipped);
  if (!skipped.empty()) report.line("Skipped", "{skipped}");
  const FieldSpec& spec = job.inputs()[0].spec;
  for (const int a : spec.geometry.undecided_ends) {
    if (spec.geometry.grid.axes[a].repeated_end) continue;
    report.note(
        fmt::format("the ends of periodic axis {} are taken as distinct points, and are not "
                    "joined. If the last repeats the first, pass --endpoint repeated",
                    spec.geometry.grid.axes[a].letter()));
  }
  return report_change(report, rows);
}

}  // namespace

ExitCode enforce_values_in_files(const Comm& world, const ValuesOptions& options,
                                 std::ostream& out) {
  for (const auto& [option, part] :
       {std::pair("--blend", options.blend), {"--blend-time", options.blend_time}}) {
    if (!(part > 0 && part <= 1))
      refuse("{} {} is no part of the whole. Give a number above 0 and at most 1", option, part);
  }
  CommonOptions common = options.common;
  common.read.kind = FieldKind::any;
  common.read.quantity = Quantity::any;
  common.read.allows_line = true;
  common.read.geometry.allows_fixed_mask_edge = true;
  Job job(world, common, {.name = "enforce_values"}, out);
  const std::vector<InputField>& inputs = job.inputs();
  std::vector<Task> tasks;
  job.describe([&](InputField& input) {
    tasks.push_back(
        values::describe_task(input, options, input.spec.geometry.mask_edge == Side::fixed));
  });
  std::map<std::string, Index> starts;
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    tasks[k].first_selected =
        starts.try_emplace(inputs[k].spec.scope.group, inputs[k].selected.times.begin)
            .first->second;
  }
  if (!job.start(plan_outputs(options, inputs, tasks),
                 [&](std::size_t k) { return needs(inputs[k].spec, tasks[k]); }))
    return ExitCode::done;

  values::Worker worker(options, tasks);
  const auto rows = split_skipped(job.run(worker));
  double largest_change = 0;
  world.on_root([&] { largest_change = report_figures(job, rows, tasks); });
  return job.finish_within(options.max_change, largest_change);
}

}  // namespace divfree
