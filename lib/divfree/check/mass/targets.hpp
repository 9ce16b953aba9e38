#pragma once

#include <span>
#include <vector>

#include "divfree/check/mass/mass_meter.hpp"

namespace divfree {

/// The total that each frame of one sample should have: the first frame's, less the outflow since.
/// Without a flow, that is the first total. Every target comes from the first frame as it is
/// stored, so the rounding of repaired frames does not add up.
/// @throws Error if there is a flow and a mask or solid moves.
[[nodiscard]] std::vector<double> budget_targets(std::span<const double> times,
                                                 std::span<const BudgetEntry> frames);

}  // namespace divfree
