#pragma once

#include <span>
#include <string>

#include "divfree/check/mass/judgement.hpp"

namespace divfree {

/// The trend of a total that should be conserved. A slow leak can stay within the floor of every
/// frame, but shows here.
struct SteadyDrift {
  /// The relative change over the sample, along the straight line that fits best.
  double change = 0;
  /// Whether it is too large to pass, whatever the floor.
  bool matters = false;
  /// Whether the totals follow that line closely. The error of a sum over a front does not, since
  /// it jumps whenever the front passes a point.
  bool is_straight = false;
  /// Whether the local balances, by sharp differences, leave room for the change. If they do not,
  /// the error of the sum has made it. Without a flow there are none, and this is true.
  bool fits_balances = true;

  /// Says why a drift that matters could not be judged, and what to do.
  [[nodiscard]] std::string explain_doubt() const;
};

/// `excesses` has each frame's total less the right one, and `scales` what that is relative to.
[[nodiscard]] SteadyDrift find_steady_drift(const MeasuredSample& sample,
                                            std::span<const double> excesses,
                                            std::span<const double> scales);

}  // namespace divfree
