#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "divfree/check/mismatch_survey.hpp"
#include "divfree/operators/correction_options.hpp"

namespace divfree {

/// Whether a mismatch between the input and the held values is spread inward.
enum class Spread { automatic, on, off };
/// Takes "auto", "on" or "off".
[[nodiscard]] Spread parse_spread(std::string_view text);

/// The sides that a setting spreads from, as long as the data has not decided otherwise.
[[nodiscard]] SpreadSides sides_to_spread(Spread setting);

/// Whether the choice can change a result: some side is of a kind that this norm spreads from.
[[nodiscard]] bool spreading_matters(const ResolvedGeometry& geometry, Norm norm);

struct SpreadingChoice {
  SpreadSides sides;
  /// Warns if the frames ask for different choices.
  std::vector<std::string> notes;
};

/// Lets a few of `frame_count` frames decide. They are spread evenly and end with the last, where
/// the errors of a rollout are clearest. `add_frame` adds the one with that number to the survey,
/// after it has given the geometry that frame's obstacles. Collective.
[[nodiscard]] SpreadingChoice choose_spreading(
    const Geometry& geometry, Norm norm, Index frame_count,
    const std::function<void(Index frame, MismatchSurvey& survey)>& add_frame);

}  // namespace divfree
