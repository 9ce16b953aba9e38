#include "divfree/programs/pde.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include <fmt/ranges.h>

#include "divfree/programs/pde/frame_checker.hpp"
#include "divfree/programs/pde/inputs.hpp"
#include "divfree/programs/pde/report.hpp"

namespace divfree {
namespace {

pde::Problem parse_problem(const PdeOptions& options, const pde::ForcingList& forcings,
                           const InputField& input) {
  const std::string parameters = fmt::format("{}", fmt::join(options.parameters, ","));
  pde::Problem problem({.equation = options.equation,
                        .initial = options.initial,
                        .boundary = options.boundary,
                        .neumann = options.neumann,
                        .parameters = pde::parse_parameters(parameters),
                        .forcings = forcings.names,
                        .has_reference = !options.reference.empty(),
                        .tolerance = options.tolerance},
                       input.spec.geometry, pde::outline_of(input));
  problem.require_start(input.selected.times.begin);
  return problem;
}

void require_checkable(const pde::Problem& problem, const InputField& input) {
  const FieldSpec& spec = input.spec;
  const pde::FieldOutline outline = pde::outline_of(input);
  if (!problem.fits(spec.geometry, outline)) {
    refuse("'{}' in '{}' differs from the first field in its axes or components. Check it alone",
           spec.scope.group, spec.scope.file.string());
  }
  spec.read.inferred.require_comparable_rates();
  problem.require_checkable(spec.geometry, outline);
}

MemoryNeeds memory_needs(const pde::Problem& problem, const FieldSpec& spec) {
  // A batch is read once more with its neighbours in time, and so are its mask and its solid. It
  // may also have a reference and forcings.
  return {.values_per_frame =
              2.0 * problem.components() + 2 + static_cast<double>(problem.words.forcings.size()),
          .working_values = pde::FrameMeter::values_per_point(problem, spec.geometry)};
}

/// The reader and the meter are freed on return, before the report is made.
std::vector<FrameRow<pde::FrameFigures>> measure_frames(
    Job& job, const pde::Problem& problem, const std::vector<pde::Companions>& companions) {
  pde::FrameChecker checker(problem, companions);
  return job.run(checker);
}

Verdict judge_and_report(Job& job, const pde::Problem& problem,
                         const std::vector<pde::Companions>& companions,
                         std::vector<FrameRow<pde::FrameFigures>> rows) {
  // A sample is one sample of one group, and may run through several files.
  struct Sample {
    Index number;
    double duration;
  };
  std::map<std::pair<std::string, Index>, Sample> samples;
  std::vector<pde::MeasuredFrame> measured;
  for (auto& row : rows) {
    const InputField& input = job.inputs()[row.input_index];
    const std::pair key(input.spec.scope.group, row.frame.sample);
    if (!samples.contains(key)) {
      const std::span<const double> times = input.series->times(row.frame.sample);
      samples.emplace(key, Sample{std::ssize(samples), times.back() - times.front()});
    }
    measured.push_back({samples.at(key).number, samples.at(key).duration, std::move(row.figures)});
  }
  double precision = 0;
  for (std::size_t k = 0; k < companions.size(); ++k)
    precision =
        std::max(precision, pde::storage_of(job.inputs()[k].spec, companions[k]).precision());

  const std::vector<FrameId> frames(rows.begin(), rows.end());
  const pde::Assessment assessment = pde::assess(
      problem, measured, precision, [&](std::size_t f) { return job.label(frames[f]); });
  pde::report_assessment(job, problem, frames, measured, assessment);
  return assessment.verdict;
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
  const pde::ForcingList forcings(options.forcing);
  const pde::Problem problem = parse_problem(options, forcings, inputs[0]);

  OutputPlan plan{.vtk_arrays = pde::vtk_arrays(problem)};
  std::vector<pde::Companions> companions;
  job.describe([&](InputField& input) {
    require_checkable(problem, input);
    pde::Companions& own = companions.emplace_back();
    for (const std::string& dataset : forcings.datasets) {
      own.forcings.push_back(describe_scalar(input.spec, dataset, "--forcing"));
      add_files(plan.other_inputs, own.forcings.back());
    }
    if (options.reference.empty()) return;
    own.reference = describe_companion(input.spec, options.reference, "--reference", true);
    add_files(plan.other_inputs, *own.reference);
  });
  pde::report_problem(job.report(), problem);
  if (!job.start(plan, [&](std::size_t k) { return memory_needs(problem, inputs[k].spec); }))
    return ExitCode::done;

  return job.finish(exit_code(
      judge_and_report(job, problem, companions, measure_frames(job, problem, companions))));
}

}  // namespace divfree
