#include "divfree/programs/pde.hpp"

#include <fmt/format.h>

#include "divfree/io/results/record.hpp"
#include "divfree/programs/pde/summary.hpp"
#include "divfree/programs/pde/worker.hpp"
#include "divfree/programs/values/mask_edge.hpp"

namespace divfree {
namespace {

MemoryNeeds needs(const pde::Problem& problem, const FieldSpec& spec) {
  const double components = problem.components();
  const double history = problem.time_order == 0 ? 1 : stencil_width(problem.time_order) + 1;
  const auto unknowns = static_cast<double>(problem.unknowns.size());
  // The nodes of a mesh's two patches, and their weights for at most every derivative.
  const double patches = spec.geometry.dimension == 2 ? 100 * (1 + std::min(unknowns, 5.0))
                                                      : 250 * (1 + std::min(unknowns, 9.0));
  return {.values_per_frame = 2 * components + 2,
          .working_values = 2 * history * (components + 1) + 2 * unknowns +
                            2 * static_cast<double>(problem.equations.size()) + 8 +
                            (spec.geometry.mesh ? patches : 0)};
}

void report_problem(Report& report, const pde::Problem& problem) {
  std::vector<std::string> texts;
  for (const pde::Statement& equation : problem.equations) texts.push_back(equation.text());
  report.set("components", problem.words.labels);
  for (std::size_t e = 0; e < texts.size(); ++e) {
    report.say(texts.size() == 1 ? "Equation" : fmt::format("Equation {}", e + 1),
               fmt::format("equations.{}", e + 1), texts[e]);
  }
  for (const auto& [name, value] : problem.words.parameters) {
    report.set("parameters." + name, value);
    report.line("Parameter", fmt::format("{0} = {{parameters.{0}:+}}{1}", name,
                                         problem.uses(name) ? "" : ", which nothing uses"));
  }
  if (problem.is_steady_preset) report.note("there is one time, so the field is taken as steady");
}

}  // namespace

ExitCode check_pde_files(const Comm& world, const PdeOptions& options, std::ostream& out) {
  CommonOptions common = options.common;
  common.read.kind = FieldKind::any;
  common.read.quantity = Quantity::any;
  common.read.allows_line = true;
  common.read.geometry.allows_fixed_mask_edge = true;
  Job job(world, common, {.name = "check_pde", .writes_result = false}, out);
  const std::vector<InputField>& inputs = job.inputs();
  const pde::Problem problem(inputs[0], options, inputs[0].spec.geometry.mask_edge == Side::fixed);
  if (!problem.initial.empty() && inputs[0].selected.times.begin > 0)
    refuse("--initial applies to frame 0, which --frames leaves out. Drop one of the two");

  OutputPlan plan{.vtk_arrays = pde::vtk_arrays(problem)};
  std::vector<StoredField> references;
  job.describe([&](InputField& input) {
    problem.require_meaning(input);
    if (options.reference.empty()) return;
    references.push_back(describe_companion(input.spec, options.reference, "--reference", true));
    add_files(plan.other_inputs, references.back());
  });
  report_problem(job.report(), problem);
  if (!job.start(plan, [&](std::size_t k) { return needs(problem, inputs[k].spec); }))
    return ExitCode::done;

  std::vector<FrameRow<pde::Figures>> rows;
  {
    pde::Worker worker(problem, references);
    rows = job.run(worker);
  }
  return job.finish(exit_code(pde::summarise(job, problem, rows, options)));
}

}  // namespace divfree
