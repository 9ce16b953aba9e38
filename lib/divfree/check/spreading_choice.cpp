#include "divfree/check/spreading_choice.hpp"

#include <algorithm>
#include <array>

#include "divfree/base/names.hpp"
#include "divfree/operators/grid/latitude_axis.hpp"

namespace divfree {

Spread parse_spread(std::string_view text) {
  constexpr std::array<std::string_view, 3> names{"auto", "on", "off"};
  return parse_name<Spread>(text, names, "choice of spreading");
}

SpreadSides sides_to_spread(Spread setting) {
  return {.walls = setting != Spread::off, .fixed = setting != Spread::off};
}

bool spreading_matters(const ResolvedGeometry& geometry, Norm norm) {
  const CorrectionOptions options{.norm = norm_on(geometry.metric(), norm)};
  if (geometry.mesh) {
    return std::ranges::any_of(geometry.mesh->sides, [&](const NamedSide& side) {
      return options.spreads_from(side.kind);
    });
  }
  return std::ranges::any_of(geometry.grid.axes, [&](const Axis& axis) {
    return options.spreads_from(axis, 0) || options.spreads_from(axis, 1);
  });
}

SpreadingChoice choose_spreading(
    const Geometry& geometry, Norm norm, Index frame_count,
    const std::function<void(Index frame, MismatchSurvey& survey)>& add_frame) {
  // A network errs alike in all its frames, so a few are enough, and cost little in a long run.
  constexpr Index enough_frames = 4;
  MismatchSurvey survey(geometry, {.norm = norm_on(geometry.resolved().metric(), norm)});
  const Index picks = std::min(enough_frames, frame_count);
  for (Index pick = 1; pick <= picks; ++pick) add_frame(frame_count * pick / picks - 1, survey);

  SpreadingChoice choice{.sides = survey.sides_to_spread()};
  if (survey.frames_disagree()) {
    choice.notes.push_back(fmt::format(
        "the values on the held sides continue the interior in some frames, and stand apart from "
        "it in others. One choice of {} cannot suit both, so project them in separate runs",
        Option{"spread"}));
  }
  return choice;
}

}  // namespace divfree
