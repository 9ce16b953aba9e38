#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "divfree/check/named_figures.hpp"
#include "divfree/check/projection_meter.hpp"

namespace divfree {

/// The projections of all frames together.
struct ProjectionSummary {
  /// Which frame has the largest divergence before, changes by the largest share, and has the
  /// largest change in one value.
  std::size_t worst_divergence = 0;
  std::size_t worst_change = 0;
  std::size_t worst_value = 0;
  /// These two treat all frames as one long field. There are no errors if no frame has any.
  FieldDifference change;
  std::optional<ReferenceErrors> errors;
  bool has_walls = false;
  Reach reach;
  /// The largest of each figure, in magnitude.
  SolvabilityAdjustment fixed;
  /// For each side, its outflow after the projection in each frame; NaN where a frame lacks it.
  std::map<std::string, std::vector<double>> outflows_after;

  /// Every figure that needs no name of a side or of a frame.
  NamedFigures figures;
  /// Why an error grew, as far as the figures tell, and which frames have none.
  std::vector<std::string> notes_on_errors;
  /// What else is suspicious.
  std::vector<std::string> notes;
};

/// What a summary needs to know besides the figures.
struct ProjectionCircumstances {
  bool has_reference = false;
  bool has_fixed_side = false;
};

/// There must be a frame.
[[nodiscard]] ProjectionSummary summarise(std::span<const ProjectionFigures> frames,
                                          const ProjectionCircumstances& circumstances);

}  // namespace divfree
