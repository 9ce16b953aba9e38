#include "divfree/programs/common/survey.hpp"

#include <cmath>
#include <map>

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"
#include "divfree/check/side_survey.hpp"
#include "divfree/geometry/cell_state.hpp"
#include "divfree/io/obstacle_reader.hpp"
#include "divfree/io/text.hpp"
#include "divfree/run/diagnosis.hpp"

namespace divfree {
namespace {

/// The frames to look at: spread over the whole run, and coarsely first.
std::vector<std::pair<const FieldSpec*, Frame>> spread_frames(const std::vector<FieldSpec>& specs,
                                                              const FieldSpec& model) {
  std::vector<const FieldSpec*> alike;
  std::vector<Index> ends{0};
  for (const FieldSpec& spec : specs) {
    if (spec.geometry.mesh || spec.field.space != model.field.space) continue;
    alike.push_back(&spec);
    ends.push_back(ends.back() + spec.frames().size());
  }
  std::vector<Index> picks{ends.back() - 1};
  for (Index parts = 1; parts <= 32; parts *= 2) {
    for (Index k = 0; k < parts; ++k) {
      if (std::ranges::count(picks, ends.back() * k / parts) == 0)
        picks.push_back(ends.back() * k / parts);
    }
  }
  std::vector<std::pair<const FieldSpec*, Frame>> frames;
  for (const Index pick : picks) {
    const std::size_t at = std::ranges::upper_bound(ends, pick) - ends.begin() - 1;
    frames.emplace_back(alike[at], alike[at]->frames()[pick - ends[at]]);
  }
  return frames;
}

Frames alone(Frame frame) {
  return {{frame.sample, frame.sample + 1}, {frame.time, frame.time + 1}};
}

struct Survey {
  SideSurvey sides;
  TermSurvey terms;
};

/// The field with `filler` wherever it does not count or is not finite.
Field fluid_part(const Field& field, const Slab& states, double filler) {
  Field fluid = copy_of(field);
  for (Slab& component : fluid) {
    for (Index p = 0; p < component.size(); ++p) {
      const bool is_fluid = component.shape() != states.shape() ||
                            states.values()[p] == static_cast<double>(CellState::fluid);
      if (!is_fluid || !std::isfinite(component.values()[p])) component.values()[p] = filler;
    }
  }
  return fluid;
}

/// A dataset called mask may as well mark a solid, so it is believed only if the field all but
/// vanishes outside it.
void require_true_mask(const FieldSpec& spec, const Field& field, const Slab& states) {
  std::array<double, 4> sums{};  // Of squares and of 1, inside and then outside.
  for (const Slab& component : field) {
    for (Index p = 0; p < component.size() && component.shape() == states.shape(); ++p) {
      const double value = component.values()[p];
      const int part = states.values()[p] == static_cast<double>(CellState::fluid) ? 0 : 2;
      sums.at(part) += std::isfinite(value) ? value * value : 0;
      ++sums.at(part + 1);
    }
  }
  states.comm().sum_each(sums);
  if (sums[2] * sums[1] <= 0.01 * sums[0] * sums[3]) return;
  refuse(
      "the file has {0}, and the field does not vanish where that is 0. Pass --solid {0} if it "
      "marks an obstacle, "
      "--mask {0} if it marks where values count, or {1} {2} to ignore it",
      shell_word(*spec.read.mask), spec.read.field_option, shell_word(spec.read.field));
}

void add_frame(Survey& survey, const Comm& world, const FieldSpec& spec, Frame frame) {
  const bool has_divergence = spec.read.kind == FieldKind::vector;
  FrameReader reader(world, spec.field);
  reader.load(alone(frame));
  if (!spec.mask && !spec.solid) {
    if (!reader.find_bad_value(frame))
      survey.sides.add(spec.geometry.grid, reader[frame], spec.is_vector);
    if (has_divergence) survey.terms.add(spec.geometry.grid, reader[frame]);
    return;
  }
  ObstacleReader obstacles(world, spec);
  obstacles.load(alone(frame));
  Geometry geometry(world, spec.geometry);
  obstacles.update(geometry, frame);
  const Slab& states = *geometry.states();
  if (spec.read.mask.source == spec.read.inferred.layout && spec.read.mask)
    require_true_mask(spec, reader[frame], states);
  survey.sides.add(spec.geometry.grid, fluid_part(reader[frame], states, 0), spec.is_vector);
  if (has_divergence)
    survey.terms.add(spec.geometry.grid, fluid_part(reader[frame], states, std::nan("")));
}

Survey take_survey(const Comm& world, const InputField& input) {
  constexpr int enough_frames = 8;
  constexpr double enough_points = 1 << 20;
  Survey survey{{input.spec.geometry.dimension, input.spec.field.precision()},
                TermSurvey(input.spec.geometry.dimension)};
  int frames = 0;
  double points = 0;
  for (const auto& [spec, frame] : spread_frames(*input.all_specs, input.spec)) {
    const auto is_known = [&](int axis) { return survey.sides.varies(axis); };
    const bool is_enough = points >= enough_points || frames >= enough_frames;
    if ((is_enough && std::ranges::all_of(input.spec.geometry.undecided_ends, is_known)) ||
        (frames >= enough_frames && points >= 16 * enough_points))
      break;
    add_frame(survey, world, *spec, frame);
    ++frames;
    points += spec->field.points();
  }
  return survey;
}

void settle_spare(const Comm& world, InputField& input) {
  const Frame frame = input.selected[input.selected.size() - 1];
  const StoredField& spare = *input.spec.spare_component;
  const StoredArray& array = spare.arrays[0];
  std::vector<Index> others;
  for (const int c : input.spec.geometry.xyz_order())
    others.push_back(input.spec.field.components[c].channel);
  FrameReader reader(world, spare);
  reader.load(alone(frame));
  if (reader.find_bad_value(frame,
                            [](Index /*number*/, double value) { return std::abs(value) > 0; })) {
    refuse(
        "the field has 3 components in 2-D, and the third is not zero in {}. If it adds no "
        "divergence, name the other two{}; or check --axes",
        array.label(),
        array.extent('c') > 1 ? fmt::format(", as in '{}[c={}]'", array.path,
                                            others == std::vector<Index>{0, 1}
                                                ? "0:2"
                                                : fmt::format("{}", fmt::join(others, ",")))
                              : "");
  }
  const bool has_values =
      reader.find_bad_value(frame, [](Index /*number*/, double value) { return value == 0; })
          .has_value();
  input.spec.facts.push_back(
      {"Third",
       fmt::format("{}{} {}, and is left as it is", array.path,
                   array.extent('c') > 1 ? fmt::format("[c={}]", spare.components[0].channel) : "",
                   has_values ? "is zero" : "was never written: it holds only fill values"),
       "the data"});
}

void decide_ends(FieldSpec& spec, const SideSurvey& survey) {
  std::vector<std::string> decisions;
  for (const int a : spec.geometry.undecided_ends) {
    Axis& axis = spec.geometry.grid.axes[a];
    const bool agree = survey.ends_repeat(a) && axis.size() > 2;
    if (agree && !spec.geometry.location_known) {
      refuse(
          "the two ends of periodic axis {} hold nearly the same values: either the last point "
          "repeats the first, or the field is symmetric. Pass --endpoint repeated or --endpoint "
          "distinct",
          axis.letter());
    }
    axis.repeated_end = agree && spec.geometry.grid.location == Location::nodes;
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

std::vector<std::string> advise(const FieldSpec& spec, const SideSurvey& survey) {
  const Grid& grid = spec.geometry.grid;
  const bool fills_box = !spec.mask && !spec.solid;
  std::vector<std::string> advice;
  std::vector<std::string> periodic;
  std::vector<std::string> walls;
  for (const int a : grid.xyz_order()) {
    const Axis& axis = grid.axes[a];
    if (fills_box && axis.sides == std::array{Side::open, Side::open} && survey.looks_periodic(a)) {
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
      if (fills_box && axis.sides.at(end) == Side::open && survey.crossing(a, end) < 0.03) {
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

std::vector<std::string> survey_input(const Comm& world, std::vector<InputField>& inputs,
                                      bool expects_solenoidal) {
  if (inputs[0].spec.spare_component) settle_spare(world, inputs[0]);
  std::vector<std::string> advice;
  std::map<std::string, Survey> surveys;  // By the order of the axes, which points may differ in.
  std::set<std::pair<std::string, Inferred::Guess>> diagnosed;
  for (InputField& input : inputs) {
    FieldSpec& spec = input.spec;
    if (spec.geometry.mesh || (!spec.is_vector && spec.geometry.undecided_ends.empty())) continue;
    if (!surveys.contains(spec.field.space))
      surveys.emplace(spec.field.space, take_survey(world, input));
    const auto& [survey, terms] = surveys.at(spec.field.space);
    const bool is_new_reading =
        diagnosed.emplace(spec.field.space, spec.read.inferred.guess).second;
    if (is_new_reading && spec.read.kind == FieldKind::vector) {
      if (const std::optional<std::string> finding = diagnose(spec, terms, expects_solenoidal))
        advice.push_back(*finding);
    }
    decide_ends(spec, survey);
    if (&input == inputs.data() && spec.is_vector && spec.read.kind != FieldKind::potential)
      std::ranges::copy(advise(spec, survey), std::back_inserter(advice));
  }
  return advice;
}

}  // namespace divfree
