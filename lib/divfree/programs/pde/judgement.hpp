#pragma once

#include "divfree/check/verdict.hpp"
#include "divfree/programs/pde/figures.hpp"

namespace divfree::pde {

/// One equation or condition in one frame.
struct Finding {
  bool applies = false;
  Measured measured;
  Verdict verdict = Verdict::pass;
  double rms = 0;      ///< In physical units.
  double largest = 0;  ///< Likewise.
  double weight = 0;   ///< Of the points that were compared.

  /// The worse has the graver verdict, or else the larger value. NaN is the largest.
  [[nodiscard]] bool is_better_than(const Finding& other) const;
};

struct Judgement {
  /// For each frame: the equations, and then the conditions.
  std::vector<std::vector<Finding>> findings;
  std::vector<double> amplitudes;
  /// The field is flat, which is all that makes its residual small.
  bool is_trivial = false;
  /// In some frame the equation carries the pattern further than its own size.
  bool outruns_frames = false;
  /// The equation changes the first frame faster than the next ones show.
  bool starts_stiffly = false;
  /// Somewhere the field changes far more abruptly than just before and after.
  bool jumps = false;
};

/// Scales and judges the frames of one sample. `precision` is that of the stored numbers.
[[nodiscard]] Judgement judge_sample(const Problem& problem, const std::vector<Figures>& frames,
                                     double duration, std::optional<double> tolerance,
                                     double precision);

}  // namespace divfree::pde
