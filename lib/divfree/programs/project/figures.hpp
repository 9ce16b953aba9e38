#pragma once

#include <vector>

#include "divfree/check/comparison.hpp"
#include "divfree/check/reach.hpp"
#include "divfree/programs/project.hpp"
#include "divfree/run/job.hpp"

namespace divfree::project {

/// What was measured on one frame. Only doubles, so that it travels between ranks as such.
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
  /// For each side: the outflow before, then after.
  std::vector<double> fluxes;
  const FrameRow* row = nullptr;
};

[[nodiscard]] std::vector<double> pack(const FrameRecord& record);

struct Names {
  std::vector<std::vector<std::string>> sides;  ///< For each case.
  std::string solver;
  std::string second_scheme;

  /// Rank 0 knows the sides, but may have skipped all its frames. Collective.
  void share(const Comm& world);
};

/// Adds the outcome of a run to its report, and returns the largest change of any frame. A frame
/// that was skipped has no figures. For rank 0.
double report_figures(Job& job, const std::vector<FrameRow>& rows, const Names& names,
                      const ProjectOptions& options);

}  // namespace divfree::project
