#include "divfree/run/project.hpp"

#include <ostream>

#include <fmt/format.h>

#include "divfree/base/session.hpp"
#include "divfree/run/memory.hpp"
#include "divfree/run/project/worker.hpp"
#include "divfree/run/survey.hpp"

namespace divfree {
namespace {

using project::Task;

OutputPlan plan_outputs(const ProjectOptions& options, const std::vector<Case>& cases,
                        const std::vector<Task>& tasks) {
  OutputPlan plan{.record = {{"program", "project_divfree"},
                             {"scheme", tasks[0].scheme_name()},
                             {"solver-tol", fmt::format("{}", options.tolerance)}},
                  .vtk_arrays = project::vtk_arrays(options)};
  plan.record.insert({{"boundary-values", options.boundary_values},
                      {"density", options.density},
                      {"source", options.source},
                      {"weight", options.weight}});
  std::erase_if(plan.record, [](const auto& entry) { return entry.second.empty(); });
  for (std::size_t index = 0; index < cases.size(); ++index) {
    const FieldSpec& spec = cases[index].spec;
    auto& fields = plan.fields.emplace_back();
    fields.push_back(
        ResultField::replacing(spec.field, cases[index].selected, options.common.float64));
    if (options.save_multiplier) {
      const std::string group = spec.scope.group == "/" ? "" : spec.scope.group;
      fields.push_back(ResultField::beside(fields[0].stored, "/divfree" + group + "/multiplier",
                                           spec.scalar_shape()));
    }
    std::ranges::copy(tasks[index].files(), std::back_inserter(plan.other_inputs));
  }
  return plan;
}

/// The bytes of arrays on a rank of the smallest group.
double array_bytes(const ProjectOptions& options, const Case& one, const Task& task,
                   const RankGroups& groups) {
  const Frame batch = batch_shape(one, groups);
  const double dimension = one.spec.dimension();
  const double fields = 2 + (task.reference ? 1 : 0) + (task.boundary_field ? 1 : 0);
  double per_point = dimension * fields * static_cast<double>(batch.sample * batch.time) + 4;
  if (options.save_multiplier) per_point += 2;
  if (!options.common.vtk.empty()) per_point += task.reference ? 25 : 16;
  if (PoissonSolver::matrix_requested() || !task.is_plain_box(one.spec)) per_point += 110;
  // Each rank holds a whole mesh while it sets up.
  if (one.spec.mesh)
    per_point += (one.spec.grid.location == Location::nodes ? 60 : 10) * dimension *
                 (dimension + groups.ranks_per_frame());
  return per_point * sizeof(double) * one.spec.field.points() / groups.ranks_per_frame();
}

void report_plan(Report& report, const Case& first, const Task& task, const RankGroups& groups) {
  report.set("scheme", task.scheme_name());
  std::string central;
  for (const int a : first.spec.grid.xyz_order()) {
    const Axis& axis = first.spec.grid.axes[a];
    if (!has_fourier_modes(axis)) central += axis.letter();
  }
  const bool is_mixed = task.scheme == Scheme::spectral && !central.empty();
  report.line("Scheme", is_mixed ? fmt::format("{{scheme}}, which is central2 along {}",
                                               fmt::join(central, ", "))
                                 : "{scheme}");
  report.set("ranks.total", Index{groups.world().size()});
  report.set("ranks.groups", Index{groups.count()});
  if (groups.world().size() > 1)
    report.line("Ranks", "{ranks.total}; frames at a time: {ranks.groups}");
}

/// Projects the reference's first frame with every scheme that suits the grid.
void compare_schemes(Report& report, const Comm& world, const Case& one, const Task& task,
                     const ProjectOptions& options) {
  const Frame frame = one.selected[0];
  project::Inputs inputs(world, one, task, options);
  inputs.load({{frame.sample, frame.sample + 1}, {frame.time, frame.time + 1}});
  const Domain domain(world, one.spec.grid);
  Field scratch = domain.make_field();
  const bool has_fourier_axis = std::ranges::any_of(domain.grid().axes, has_fourier_modes);
  const Scheme duplicate = task.scheme == Scheme::spectral ? Scheme::central2 : Scheme::spectral;
  std::map<Scheme, double> moved;
  for (const Scheme scheme : all_schemes) {
    if (scheme == duplicate && !has_fourier_axis) continue;
    try {
      Projector projector(domain, scheme, {.petsc = PetscOptions::ignored});
      moved[scheme] = project::move_reference(projector, (*inputs.reference)[frame], scratch,
                                              inputs.fixed_values(frame))
                          .relative();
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
  const CommonOptions& common = options.common;
  Report report("project_divfree");
  const auto print = [&] {
    if (world.is_root()) out << report.take_text() << std::flush;
  };

  Stopwatch clock;
  std::vector<Case> cases = find_cases(world, common);
  RankGroups groups(world, cases, common.ranks_per_frame);
  std::vector<Task> tasks;
  double bytes = 0;
  world.fail_together([&] {
    for (Case& one : cases) {
      tasks.push_back(project::describe_task(one, options));
      bytes = std::max(bytes, array_bytes(options, one, tasks.back(), groups));
    }
  });
  MemoryLimit(world).require(bytes);
  const std::vector<std::string> advice = survey_input(world, cases);
  const double survey_seconds = clock.lap();
  report_reading(report, cases, common);
  report_plan(report, cases[0], tasks[0], groups);
  report.set("megabytes_per_rank", static_cast<Index>((bytes + MemoryLimit::overhead) / 1e6));

  const OutputPlan plan = plan_outputs(options, cases, tasks);
  if (common.dry_run) {
    report.line("Memory", "about {megabytes_per_rank} MB on each rank");
    for (const std::string& text : advice) report.note(text);
    const CommonOptions report_only{
        .inputs = common.inputs, .overwrite = common.overwrite, .report = common.report};
    Outputs(world, report_only, cases, plan).commit_report(report);
    print();
    return ExitCode::done;
  }

  Outputs outputs(world, common, cases, plan);
  groups.clean_up = [&] { outputs.discard(); };
  print();

  project::Figures figures;
  {
    Index frames = 0;
    for (const Case& one : cases) frames += one.selected.size();
    Progress progress(frames, world.is_root());
    project::Worker worker(groups, options, cases, outputs);
    for (std::size_t index = 0; index < cases.size(); ++index) {
      worker.run(index, tasks[index], plan.fields[index], progress);
    }
    figures = std::move(worker.figures());
  }
  figures.seconds.read += survey_seconds;
  figures.gather(groups);
  double largest_change = 0;
  world.on_root([&] { largest_change = project::report_figures(report, figures, cases, options); });
  if (tasks[0].reference && tasks[0].is_plain_box(cases[0].spec))
    compare_schemes(report, world, cases[0], tasks[0], options);
  for (const std::string& text : advice) report.note(text);
  for (const std::string& name : Session::unused_petsc_options()) {
    report.note(fmt::format("PETSc did not use the option -{}", name));
  }

  const bool exceeded = options.max_change && world.max(largest_change) > *options.max_change;
  report.set("written", !exceeded);
  if (exceeded) {
    report.set("max_change", *options.max_change);
    if (world.is_root())
      report.line(
          "Result",
          "not written: a frame changes by {worst.change.value:%}, over --max-change {max_change}");
    outputs.commit_report(report);
  } else {
    outputs.commit(report);
  }
  print();
  return exceeded ? ExitCode::violation : ExitCode::done;
}

}  // namespace divfree
