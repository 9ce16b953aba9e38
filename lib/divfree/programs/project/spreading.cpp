#include "divfree/programs/project/spreading.hpp"

#include "divfree/base/option_text.hpp"
#include "divfree/check/mismatch_survey.hpp"
#include "divfree/io/obstacle_reader.hpp"
#include "divfree/programs/project/inputs.hpp"

namespace divfree::project {
namespace {

MismatchSurvey survey_sides(const Comm& world, const InputField& input, const Task& task,
                            const ProjectOptions& options) {
  const FieldSpec& spec = input.spec;
  ResolvedGeometry resolved = spec.geometry;
  if (resolved.mesh) resolved.mesh->take = resolved.mesh->look;
  Geometry geometry(world, resolved);
  MismatchSurvey survey = resolved.mesh ? MismatchSurvey(world, *geometry.mesh(), task.correction)
                                        : MismatchSurvey(*geometry.domain(), task.correction);
  FrameReader field(world, spec.field);
  ObstacleReader obstacles(world, spec);
  Inputs inputs(world, input, task, options);
  const Frames frames = spec.frames();
  const Index picks = std::min(MismatchSurvey::enough_frames, frames.size());
  for (Index pick = 1; pick <= picks; ++pick) {
    const Frame frame = frames[frames.size() * pick / picks - 1];
    const Frames alone{{frame.sample, frame.sample + 1}, {frame.time, frame.time + 1}};
    field.load(alone);
    obstacles.load(alone);
    inputs.load(alone);
    obstacles.update(geometry, frame);
    survey.add(field[frame], inputs.fixed_values(frame), geometry.states());
  }
  return survey;
}

bool can_spread(const FieldSpec& spec, const CorrectionOptions& options) {
  if (!spec.geometry.mesh) {
    return std::ranges::any_of(spec.geometry.grid.axes, [&](const Axis& axis) {
      return options.spreads_from(axis, 0) || options.spreads_from(axis, 1);
    });
  }
  return std::ranges::any_of(*spec.read.geometry.bc,
                             [&](const auto& entry) { return options.spreads_from(entry.second); });
}

}  // namespace

void choose_spreading(const Comm& world, Job& job, std::vector<Task>& tasks,
                      const ProjectOptions& options) {
  const InputField& first = job.inputs()[0];
  const bool matters = can_spread(first.spec, tasks[0].correction);
  SpreadSides sides{options.spread != Spread::off, options.spread != Spread::off};
  Fact fact{"Spread", std::string(sides.name()), "--spread"};
  if (options.spread == Spread::automatic) {
    if (!matters || options.common.planned_ranks > 0) return;
    const MismatchSurvey survey = survey_sides(world, first, tasks[0], options);
    sides = survey.sides_to_spread();
    if (survey.frames_disagree()) {
      job.report().note(
          "the values on the held sides continue the interior in some frames, and stand apart from "
          "it in others. One choice of --spread cannot suit both, so project them in separate "
          "runs");
    }
    fact = {"Spread", std::string(sides.name()), "the data"};
  }
  for (Task& task : tasks) task.correction.spread = sides;
  if (matters) job.describe([&](InputField& input) { input.spec.facts.push_back(fact); });
}

}  // namespace divfree::project
