#pragma once

#include <vector>

#include "divfree/check/comparison.hpp"
#include "divfree/check/reach.hpp"
#include "divfree/programs/common/job.hpp"
#include "divfree/programs/project.hpp"

namespace divfree::project {

/// What was measured on one frame.
struct FrameFigures {
  Peak before;
  Peak after;
  double second_before = 0;
  double second_after = 0;
  FieldDifference change;
  double has_walls = 0;
  Reach reach;
  SolvabilityAdjustment fixed;
  double passes = 0;
  double iterations = 0;
};

/// Differences from the reference: of the input, of the result, and of the reference's projection.
struct FrameErrors {
  FieldDifference before, after, reference_moved;
};

struct FrameRecord {
  FrameFigures figures;
  std::optional<FrameErrors> errors;
  std::vector<std::string> sides;
  /// For each side: the outflow before, then after.
  std::vector<double> fluxes;
  std::string solver;
  std::string second_scheme;

  friend auto members_of(FrameRecord& r) {
    return std::tie(r.figures, r.errors, r.sides, r.fluxes, r.solver, r.second_scheme);
  }
};

/// Adds the outcome of a run to its report, and returns the largest change of any frame. For rank
/// 0.
double report_figures(Job& job, DoneAndSkipped<FrameRecord> rows, const ProjectOptions& options);

}  // namespace divfree::project
