#pragma once

#include <vector>

#include "divfree/check/pde/assessment.hpp"
#include "divfree/programs/common/job.hpp"

namespace divfree::pde {

/// Says what the field is checked against.
void report_problem(Report& report, const Problem& problem);

/// Words the assessment, and plots the residual. `frames` says which frame each of `measured` is.
void report_assessment(Job& job, const Problem& problem, const std::vector<FrameId>& frames,
                       const std::vector<MeasuredFrame>& measured, const Assessment& assessment);

}  // namespace divfree::pde
