#include "divfree/programs/project.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include <fmt/format.h>

#include "divfree/check/scheme_comparison.hpp"
#include "divfree/geometry/related_geometry.hpp"
#include "divfree/io/obstacle_reader.hpp"
#include "divfree/programs/figures_report.hpp"
#include "divfree/programs/project/processor.hpp"
#include "divfree/programs/project/report.hpp"
#include "divfree/solve/memory_use.hpp"

namespace divfree {
namespace {

using project::CompanionReaders;
using project::ProjectInputs;

Frames batch_of(Frame frame) {
  return {{frame.sample, frame.sample + 1}, {frame.time, frame.time + 1}};
}

/// Lets the data decide from which sides a mismatch is spread. Any frame of the input may be
/// surveyed, so that a selection does not change the choice.
SpreadingChoice survey_held_sides(const Comm& world, const InputField& input,
                                  const ProjectInputs& inputs, const ProjectOptions& options) {
  const FieldSpec& spec = input.spec;
  Geometry geometry(world, for_first_look(spec.geometry));
  FrameReader field(world, spec.field);
  ObstacleReader obstacles(world, spec);
  CompanionReaders companions(world, input, inputs, options.balance);
  const Frames frames = spec.frames();
  const auto add_frame = [&](Index number, MismatchSurvey& survey) {
    const Frame frame = frames[number];
    field.load(batch_of(frame));
    obstacles.load(batch_of(frame));
    companions.load(batch_of(frame));
    obstacles.update(geometry, frame);
    survey.add(field[frame], companions.fixed_values(frame));
  };
  return choose_spreading(geometry, inputs.correction.norm, frames.size(), add_frame);
}

/// Decides from which sides a mismatch is spread. Unless --spread says, the first input's data
/// decides for all. A job that is only planned reads no values, and so leaves the choice open.
void settle_spreading(const Comm& world, Job& job, std::vector<ProjectInputs>& all_inputs,
                      const ProjectOptions& options) {
  const InputField& first = job.inputs()[0];
  const bool matters = spreading_matters(first.spec.geometry, all_inputs[0].correction.norm);
  const bool asks_data = options.spread == Spread::automatic;
  if (asks_data && (!matters || options.common.planned_ranks > 0)) return;
  const SpreadingChoice choice = asks_data ? survey_held_sides(world, first, all_inputs[0], options)
                                           : SpreadingChoice{sides_to_spread(options.spread)};
  add_notes(job.report(), choice.notes);
  for (ProjectInputs& inputs : all_inputs) inputs.correction.spread = choice.sides;
  if (!matters) return;
  const Fact fact{"Spread", std::string(choice.sides.name()), asks_data ? "the data" : "--spread"};
  job.describe([&](InputField& input) { input.spec.facts.push_back(fact); });
}

OutputPlan plan_outputs(const ProjectOptions& options, const std::vector<InputField>& fields,
                        const std::vector<ProjectInputs>& all_inputs) {
  const CorrectionOptions& correction = all_inputs[0].correction;
  OutputPlan plan{
      .record = {{"scheme", scheme_name(fields[0].spec.geometry.scheme)},
                 {"norm", std::string(name(correction.norm))},
                 {"spread", std::string(correction.spread.name())},
                 {"solver-tol", fmt::format("{}", options.tolerance)},
                 {"boundary-values", options.boundary_values},
                 {"density", options.density},
                 {"steady-density", all_inputs[0].density_changes ? "" : options.density},
                 {"source", options.source},
                 {"weight", options.weight}},
      .vtk_arrays = project::vtk_arrays(options)};
  for (std::size_t k = 0; k < fields.size(); ++k) {
    const FieldSpec& spec = fields[k].spec;
    std::vector<ResultField>& results = plan.fields.emplace_back();
    results.push_back(
        ResultField::replacing(spec.field, fields[k].selected, options.common.float64));
    if (options.save_multiplier) {
      results.push_back(ResultField::beside(results[0].stored,
                                            "/divfree" + spec.scope.new_path("multiplier"),
                                            spec.stored_scalar_shape()));
    }
    std::ranges::copy(all_inputs[k].files(), std::back_inserter(plan.other_inputs));
  }
  return plan;
}

MemoryNeeds memory_needs(const ProjectOptions& options, const ResolvedGeometry& geometry,
                         const ProjectInputs& inputs) {
  const double vectors = 1 + (inputs.reference ? 1 : 0) + (inputs.boundary_field ? 1 : 0);
  // λ is kept at the control volumes, and again at the nodes or cells.
  const double scalars = options.save_multiplier ? 2 : 0;
  return {.values_per_frame = geometry.dimension * vectors + scalars,
          .working_values = projection_values_per_point(geometry, inputs.has_medium()),
          .builds_axis_operators = true};
}

/// Says which scheme the first selected frame obeys, and how well its reference obeys each.
void report_schemes(Report& report, const Comm& world, const InputField& input,
                    const ProjectInputs& inputs, const ProjectOptions& options) {
  if (!can_compare_schemes(input.spec.geometry, inputs.has_medium())) return;
  const Frame frame = input.selected[0];
  {
    FrameReader field(world, input.spec.field);
    field.load(batch_of(frame));
    add_notes(report, suggest_obeyed_scheme(world, input.spec.geometry, field[frame]));
  }
  if (!inputs.reference) return;
  CompanionReaders companions(world, input, inputs, options.balance);
  companions.load(batch_of(frame));
  const SchemeComparison comparison =
      compare_schemes(world, input.spec.geometry, inputs.correction, *companions.reference(frame),
                      companions.fixed_values(frame));
  set_figures(report, comparison.figures);
  add_notes(report, comparison.notes);
}

/// The projector's memory is free again once this returns.
DoneAndSkipped<ProjectionFigures> project_frames(Job& job, const ProjectOptions& options,
                                                 const std::vector<ProjectInputs>& all_inputs) {
  const bool exports_multiplier = job.vtk() != nullptr && job.vtk()->wants("lambda");
  project::ProjectFrames processor(options, all_inputs,
                                   options.save_multiplier || exports_multiplier);
  return split_skipped(job.run(processor));
}

}  // namespace

ExitCode project_files(const Comm& world, const ProjectOptions& options, std::ostream& out) {
  CommonOptions common = options.common;
  common.read.lacks_density = options.density.empty();
  // A source or a density gives the flow a divergence of its own.
  const bool expects_solenoidal =
      !options.force && options.source.empty() && options.density.empty();
  Job job(world, common, {.name = "project_divfree", .expects_solenoidal = expects_solenoidal},
          out);
  const std::vector<InputField>& fields = job.inputs();
  std::vector<ProjectInputs> all_inputs;
  job.describe(
      [&](InputField& input) { all_inputs.push_back(project::describe_inputs(input, options)); });
  settle_spreading(world, job, all_inputs, options);
  const ResolvedGeometry& geometry = fields[0].spec.geometry;
  job.report().set("scheme", scheme_name(geometry.scheme));
  const auto needs = [&](std::size_t k) {
    return memory_needs(options, fields[k].spec.geometry, all_inputs[k]);
  };
  if (!job.start(plan_outputs(options, fields, all_inputs), needs)) return ExitCode::done;

  DoneAndSkipped<ProjectionFigures> rows = project_frames(job, options, all_inputs);
  double largest_change = 0;
  world.on_root([&] {
    largest_change =
        project::report_projections(job, std::move(rows),
                                    {.has_reference = !options.reference.empty(),
                                     .has_fixed_side = geometry.has_side(Side::fixed)});
  });
  report_schemes(job.report(), world, fields[0], all_inputs[0], options);
  return job.finish_within(options.max_change, largest_change);
}

}  // namespace divfree
