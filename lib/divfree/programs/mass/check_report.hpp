#pragma once

#include <vector>

#include "divfree/check/figures/frame_figures.hpp"
#include "divfree/programs/mass/inputs.hpp"

namespace divfree::mass {

/// Has the core judge the measured frames, puts its findings into the job's report, and returns the
/// verdict. Does not communicate.
Verdict report_check(Job& job, const CheckMassOptions& options, const MassCriteria& criteria,
                     const std::vector<FrameRow<CheckedFrame>>& rows);

}  // namespace divfree::mass
