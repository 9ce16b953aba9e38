#include "divfree/programs/project.hpp"

#include <fmt/format.h>

#include "divfree/programs/project/spreading.hpp"
#include "divfree/programs/project/worker.hpp"
#include "divfree/solve/memory_use.hpp"

namespace divfree {
namespace {

using project::Task;

OutputPlan plan_outputs(const ProjectOptions& options, const std::vector<InputField>& inputs,
                        const std::vector<Task>& tasks) {
  OutputPlan plan{.record = {{"scheme", scheme_name(tasks[0].scheme)},
                             {"norm", std::string(name(tasks[0].correction.norm))},
                             {"spread", std::string(tasks[0].correction.spread.name())},
                             {"solver-tol", fmt::format("{}", options.tolerance)}},
                  .vtk_arrays = project::vtk_arrays(options)};
  plan.record.insert({{"boundary-values", options.boundary_values},
                      {"density", options.density},
                      {"source", options.source},
                      {"weight", options.weight}});
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const FieldSpec& spec = inputs[index].spec;
    auto& fields = plan.fields.emplace_back();
    fields.push_back(
        ResultField::replacing(spec.field, inputs[index].selected, options.common.float64));
    if (options.save_multiplier) {
      fields.push_back(ResultField::beside(fields[0].stored,
                                           "/divfree" + spec.scope.new_path("multiplier"),
                                           spec.stored_scalar_shape()));
    }
    std::ranges::copy(tasks[index].files(), std::back_inserter(plan.other_inputs));
  }
  return plan;
}

MemoryNeeds needs(const ProjectOptions& options, const FieldSpec& spec, const Task& task) {
  const double fields = 1 + (task.reference ? 1 : 0) + (task.boundary_field ? 1 : 0);
  return {.values_per_frame = spec.geometry.dimension * fields + (options.save_multiplier ? 2 : 0),
          .working_values = projection_values_per_point(spec.geometry, !task.is_plain_box(spec)),
          .builds_axis_operators = true};
}

/// Projects the reference's first frame with every scheme that suits the grid.
void compare_schemes(Report& report, const Comm& world, const InputField& input, const Task& task,
                     const ProjectOptions& options) {
  const Frame frame = input.selected[0];
  project::Inputs beside(world, input, task, options);
  beside.load({{frame.sample, frame.sample + 1}, {frame.time, frame.time + 1}});
  const Domain domain(world, input.spec.geometry.grid);
  Field scratch = domain.make_field();
  const std::unique_ptr<FieldComparison> comparison = grid_comparison(domain, nullptr, {});
  const bool has_fourier_axis = std::ranges::any_of(domain.grid().axes, has_fourier_modes);
  const Scheme duplicate = task.scheme == Scheme::spectral ? Scheme::central2 : Scheme::spectral;
  std::map<Scheme, double> moved;
  for (const Scheme scheme : all_schemes) {
    if (scheme == duplicate && !has_fourier_axis) continue;
    try {
      Projector projector(domain, scheme, {.petsc = PetscOptions::ignored}, task.correction);
      moved[scheme] = project::move_reference(projector, *comparison, (*beside.reference)[frame],
                                              scratch, beside.fixed_values(frame))
                          .values.relative();
      report.set(fmt::format("error.reference_moved_by.{}", name(scheme)), moved[scheme]);
    } catch (const Error&) {
      continue;  // A scheme that cannot serve here is no candidate.
    }
  }
  if (!moved.contains(*task.scheme)) return;
  const auto [best, least] =
      *std::ranges::min_element(moved, {}, [](const auto& entry) { return entry.second; });
  if (least >= 0.8 * moved[*task.scheme] || moved[*task.scheme] < 1e-9) return;
  report.note(
      fmt::format("--scheme {} suits the reference better: it moves the first frame by {:.3g}%, "
                  "against {:.3g}%",
                  name(best), 100 * least, 100 * moved[*task.scheme]));
}

}  // namespace

ExitCode project_files(const Comm& world, const ProjectOptions& options, std::ostream& out) {
  Job job(world, options.common, {.name = "project_divfree", .expects_solenoidal = true}, out);
  const std::vector<InputField>& inputs = job.inputs();
  Report& report = job.report();
  std::vector<Task> tasks;
  job.describe([&](InputField& input) { tasks.push_back(project::describe_task(input, options)); });
  project::choose_spreading(world, job, tasks, options);
  report.set("scheme", scheme_name(tasks[0].scheme));
  if (!job.start(plan_outputs(options, inputs, tasks),
                 [&](std::size_t k) { return needs(options, inputs[k].spec, tasks[k]); }))
    return ExitCode::done;

  double largest_change = 0;
  {
    project::Worker worker(
        options, tasks,
        options.save_multiplier || (job.vtk() != nullptr && job.vtk()->wants("lambda")));
    auto rows = split_skipped(job.run(worker));
    world.on_root([&] { largest_change = project::report_figures(job, std::move(rows), options); });
  }
  if (tasks[0].reference && tasks[0].is_plain_box(inputs[0].spec))
    compare_schemes(report, world, inputs[0], tasks[0], options);

  return job.finish_within(options.max_change, largest_change);
}

}  // namespace divfree
