#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "divfree/check/pde/judgement.hpp"

namespace divfree::pde {

/// One frame of a check, with the sample that it belongs to.
struct MeasuredFrame {
  /// Any number that the frames of one sample share, and no others.
  Index sample = 0;
  /// The time from the sample's first frame to its last, including any that were not measured.
  double duration = 0;
  FrameFigures figures;
};

/// How all the frames fare against one equation or condition.
struct Outcome {
  /// The verdict on the worst frame, or "cannot judge" if no frame has points to compare.
  Verdict verdict = Verdict::cannot_judge;
  /// The worst frame's place in the list of frames.
  std::size_t worst_frame = 0;
  /// False if no frame has points to compare.
  bool applies = false;
  /// Each frame's relative error and floor. They are NaN where there is nothing to compare.
  std::vector<double> values, floors;
  /// The root mean square and the largest magnitude over all frames, in physical units.
  double rms = 0;
  double largest = 0;
};

/// The result of a whole check.
struct Assessment {
  Verdict verdict = Verdict::pass;
  /// The outcome of each equation, and that of each frame's worst equation.
  std::vector<Outcome> equations;
  Outcome residual;
  /// In the order of `condition_names`. A condition that was not given has no outcome.
  std::array<std::optional<Outcome>, condition_names.size()> conditions;
  /// Each component's amplitude in the sample where that is largest.
  std::vector<double> amplitudes;
  /// The user's tolerance, or else the default for the stored precision.
  double tolerance = 0;
  /// The least share of a frame's volume that has neighbours enough for the derivatives.
  double coverage = 1;
  /// Whether some sample is flat, so that its small residual says nothing.
  bool is_trivial = false;
  /// Sentences that explain the verdict, and say what to do.
  std::vector<std::string> notes;
};

/// Names a frame for a note, given its place in the list. It may return nothing for a lone frame.
using FrameNamer = std::function<std::string(std::size_t frame)>;

/// Judges every sample. The frames of each must be in the order of time, and there must be at least
/// one. `precision` is that of the stored numbers.
[[nodiscard]] Assessment assess(const Problem& problem, const std::vector<MeasuredFrame>& frames,
                                double precision, const FrameNamer& name_frame);

}  // namespace divfree::pde
