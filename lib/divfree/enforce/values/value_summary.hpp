#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "divfree/enforce/values/value_enforcer.hpp"

namespace divfree {

struct EnforcedFrame {
  Index sample = 0;
  ValueFigures figures;
};

/// How well one condition held.
struct ConditionSummary {
  /// Each frame's largest error.
  std::vector<double> before, after;
  /// The place of the largest miss, if some result misses by more than rounding.
  std::optional<Point> contradiction;
};

/// What enforcing did to all the frames.
struct ValueSummary {
  /// A condition that was not asked for has no summary.
  ByValueCondition<std::optional<ConditionSummary>> conditions;
  /// Whether all that was asked holds in every frame, to rounding.
  bool is_exact = true;
  /// ‖v − u‖ / ‖u‖ for each frame, and for all together.
  std::vector<double> changes;
  double change = 0;
  /// The largest |v − u|.
  double largest_change = 0;
  /// Sentences that say what was missed, and why.
  std::vector<std::string> notes;
};

/// `name_frame` names a frame for a note, given its place in the list. It may return nothing for a
/// lone frame.
[[nodiscard]] ValueSummary summarise_values(
    const ByValueCondition<bool>& asked, const ResolvedGeometry& geometry,
    const std::vector<EnforcedFrame>& frames,
    const std::function<std::string(std::size_t frame)>& name_frame);

}  // namespace divfree
