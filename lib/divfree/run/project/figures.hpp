#pragma once

#include <vector>

#include "divfree/operators/constraint.hpp"
#include "divfree/run/frame_loop.hpp"
#include "divfree/run/project.hpp"

namespace divfree::project {

/// Sizes in the norm of W.
struct Moved {
  double distance = 0;
  double norm = 0;
  [[nodiscard]] double relative() const { return distance == 0 ? 0 : distance / norm; }
};

/// What was measured on one frame. Only doubles, so that it travels between ranks as such.
struct FrameFigures {
  double case_index = 0;
  double sample = 0;
  double time = 0;
  double skipped = 0;
  Peak before;
  Peak after;
  double second_before = 0;
  double second_after = 0;
  Moved change;
  double has_reference = 0;
  Moved error_before;
  Moved error_after;
  Moved reference_moved;
  Reconciliation fixed;
  double passes = 0;
  double iterations = 0;

  [[nodiscard]] Frame frame() const {
    return {static_cast<Index>(sample), static_cast<Index>(time)};
  }
};

struct FrameRecord {
  FrameFigures figures;
  /// For each side: the outflow before, then after.
  std::vector<double> fluxes;
};

/// All that a run measured. Only rank 0 has it all, once `gather` has been called.
struct Figures {
  std::vector<FrameRecord> frames;
  std::vector<std::vector<std::string>> sides;  ///< The names, for each case.
  std::string solver;
  std::string second_scheme;
  Seconds seconds;

  /// Takes the frames from the first rank of each group, in the order of the input, and the
  /// longest times. Collective.
  void gather(const RankGroups& groups);
};

/// Adds the outcome of a run to its report, and returns the largest change of any frame.
double report_figures(Report& report, const Figures& figures, const std::vector<Case>& cases,
                      const ProjectOptions& options);

}  // namespace divfree::project
