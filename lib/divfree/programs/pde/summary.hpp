#pragma once

#include "divfree/check/verdict.hpp"
#include "divfree/programs/common/job.hpp"
#include "divfree/programs/pde/figures.hpp"

namespace divfree::pde {

/// Judges every sample, and fills the report and its plot.
Verdict summarise(Job& job, const Problem& problem, const std::vector<FrameRow<Figures>>& rows,
                  const PdeOptions& options);

}  // namespace divfree::pde
