#pragma once

#include "divfree/check/projection_summary.hpp"
#include "divfree/programs/common/job.hpp"

namespace divfree::project {

/// Words the outcome of a run, and returns the largest share by which a frame changed. It does not
/// communicate.
/// @throws Error if every frame was skipped.
[[nodiscard]] double report_projections(Job& job, DoneAndSkipped<ProjectionFigures> rows,
                                        const ProjectionCircumstances& circumstances);

}  // namespace divfree::project
