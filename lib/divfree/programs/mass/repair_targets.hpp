#pragma once

#include <functional>
#include <vector>

#include "divfree/enforce/mass/enforce_mass.hpp"
#include "divfree/programs/mass/inputs.hpp"

namespace divfree::mass {

/// Gives the total that a frame should have.
using TargetOfFrame = std::function<double(const FrameId& id)>;

/// Unless the totals are given, this takes passes over the frames that they follow from. The
/// job and the inputs must outlive the result. The goal's total is not used. Collective.
[[nodiscard]] TargetOfFrame find_targets(Job& job, const std::vector<MassInputs>& inputs,
                                         MassTarget target, const MassGoal& goal);

}  // namespace divfree::mass
