#include "divfree/run/survey.hpp"

#include <cmath>
#include <map>

#include <fmt/format.h>

#include "divfree/base/error.hpp"
#include "divfree/check/side_survey.hpp"
#include "divfree/io/frame_reader.hpp"

namespace divfree {
namespace {

SideSurvey take_survey(const Comm& world, const FieldSpec& spec) {
  constexpr Index spread = 8;
  constexpr double enough_points = 1 << 20;
  const Frames frames = spec.frames();
  SideSurvey survey(Domain(world, spec.grid), spec.field.precision());
  FrameReader reader(world, spec.field);
  const Index samples = std::min(spread, frames.size());
  double points = 0;
  for (Index k = 0; k < samples; ++k) {
    const auto is_known = [&](int axis) { return survey.varies(axis); };
    if (points >= enough_points && std::ranges::all_of(spec.undecided_ends, is_known)) break;
    const Frame frame = frames[samples == 1 ? 0 : k * (frames.size() - 1) / (samples - 1)];
    reader.load({{frame.sample, frame.sample + 1}, {frame.time, frame.time + 1}});
    if (!reader.find_bad_value(frame)) survey.add(reader[frame]);
    points += spec.field.points();
  }
  return survey;
}

void decide_ends(FieldSpec& spec, const SideSurvey& survey) {
  std::vector<std::string> decisions;
  for (const int a : spec.undecided_ends) {
    Axis& axis = spec.grid.axes[a];
    const bool agree = survey.ends_repeat(a) && axis.size() > 2;
    if (agree && !spec.location_known) {
      refuse(
          "the two ends of periodic axis {} hold nearly the same values: either the last point "
          "repeats the first, or the field is symmetric. Pass --endpoint repeated or --endpoint "
          "distinct",
          axis.letter());
    }
    axis.repeated_end = agree && spec.grid.location == Location::nodes;
    decisions.push_back(
        fmt::format("{}={}", axis.letter(), axis.repeated_end ? "repeated" : "distinct"));
  }
  if (decisions.empty()) return;
  const Fact fact{"Ends", fmt::format("{}", fmt::join(decisions, ",")), "the data"};
  const auto given = std::ranges::find(spec.facts, fact.topic, &Fact::topic);
  if (given == spec.facts.end()) {
    spec.facts.push_back(fact);
  } else {
    *given = {fact.topic, given->text + "," + fact.text, given->source + " and " + fact.source};
  }
}

std::vector<std::string> advise(const Grid& grid, const SideSurvey& survey) {
  std::vector<std::string> advice;
  std::vector<std::string> periodic;
  std::vector<std::string> walls;
  for (const int a : grid.xyz_order()) {
    const Axis& axis = grid.axes[a];
    if (axis.sides == std::array{Side::open, Side::open} && survey.looks_periodic(a)) {
      periodic.push_back(fmt::format("{}=periodic", axis.letter()));
    }
    if (axis.is_periodic() && survey.jumps_between_ends(a)) {
      advice.push_back(
          fmt::format("the field jumps between the two ends of axis {}. Check that it is periodic",
                      axis.letter()));
    }
    if (axis.is_periodic() && !axis.is_uniform() && !axis.repeated_end &&
        grid.location == Location::nodes) {
      advice.push_back(
          fmt::format("the step that closes stretched periodic axis {} is taken as the mean of its "
                      "first and last",
                      axis.letter()));
    }
    for (const int end : {0, 1}) {
      if (axis.sides.at(end) == Side::open && survey.crossing(a, end) < 0.03) {
        walls.push_back(axis.side_name(end) + "=wall");
      }
      if (is_wall(axis.sides.at(end)) && survey.leak(a, end) > 0.1) {
        advice.push_back(
            fmt::format("the input flows through side {} at {:.0f}% of its typical speed. Check "
                        "that it is a wall",
                        axis.side_name(end), 100 * survey.leak(a, end)));
      }
    }
  }
  if (!periodic.empty()) {
    advice.push_back(
        fmt::format("the data looks periodic. If it is, add {} to --bc", fmt::join(periodic, ",")));
  }
  if (!walls.empty()) {
    advice.push_back(
        fmt::format("almost nothing crosses some open sides. If they are walls, add {} to --bc",
                    fmt::join(walls, ",")));
  }
  return advice;
}

}  // namespace

std::vector<std::string> survey_sides(const Comm& world, std::vector<Case>& cases) {
  std::vector<std::string> advice;
  std::map<std::string, const Case*> decided;
  for (Case& one : cases) {
    const auto [first, is_new] = decided.emplace(one.spec.scope.group, &one);
    if (!is_new) {
      one.spec.grid = first->second->spec.grid;
    } else if (&one == cases.data() || !one.spec.undecided_ends.empty()) {
      const SideSurvey survey = take_survey(world, one.spec);
      decide_ends(one.spec, survey);
      if (&one == cases.data()) advice = advise(one.spec.grid, survey);
    }
  }
  return advice;
}

}  // namespace divfree
