#pragma once

#include <functional>
#include <vector>

#include "divfree/programs/mass/inputs.hpp"

namespace divfree::mass {

/// Gives the total that a frame should have.
using TargetOfFrame = std::function<double(const FrameId& id)>;

/// Unless the totals are given, this takes a pass over the frames that they follow from. The job
/// and the inputs must outlive the result. Collective.
[[nodiscard]] TargetOfFrame find_targets(Job& job, const std::vector<MassInputs>& inputs,
                                         MassTarget target);

}  // namespace divfree::mass
