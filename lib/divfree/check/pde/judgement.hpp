#pragma once

#include <vector>

#include "divfree/check/pde/figures.hpp"
#include "divfree/check/pde/problem.hpp"
#include "divfree/check/verdict.hpp"

namespace divfree::pde {

/// Why a figure cannot be judged.
enum class Doubt {
  floor,           ///< It is within its floor, but not small enough to pass.
  outruns_frames,  ///< The equation carries the pattern further between frames than its own size.
  starts_stiffly,  ///< The equation changes the first frame faster than the next ones show.
  jumps,           ///< The field changes far more abruptly than just before and after.
  accumulates,     ///< The residual is small, but its effect on the field adds up over time.
  coefficient,     ///< The residual is small, but a multiple of one term.
  offset,          ///< The residual is small only beside terms that an offset has swollen.
  coverage,        ///< Too few points have neighbours enough for derivatives.
};

/// How one frame fares against one equation or condition.
struct Finding {
  /// False if the condition has no points to compare in this frame.
  bool applies = false;
  /// The error and its floor, relative to the equation's terms or to the field's amplitude.
  Measured measured;
  Verdict verdict = Verdict::pass;
  Doubt doubt = Doubt::floor;   ///< It has a meaning if the verdict is "cannot judge".
  Limit limit = Limit::points;  ///< What most of the floor is due to.
  /// Whether the violation is a jump between frames, which nothing in the equation causes.
  bool is_jump = false;
  /// The root mean square and the largest magnitude of the error, in physical units.
  double rms = 0;
  double largest = 0;
  /// For an equation, the share of the volume that has a residual. For a condition, the volume or
  /// number of the points compared.
  double weight = 0;

  /// The worse finding has the graver verdict, or else the larger value. NaN is the largest.
  [[nodiscard]] bool is_better_than(const Finding& other) const;
};

/// The figures of one sample's frames, in the order of time.
struct SampleFigures {
  std::vector<FrameFigures> frames;
  /// The time from the first frame to the last, including any that were not measured.
  double duration = 0;
};

struct SampleJudgement {
  /// For each equation and then for each condition, a finding for every frame.
  std::vector<std::vector<Finding>> findings;
  /// For each component, the size that its misfits are relative to.
  std::vector<double> amplitudes;
  /// The field is flat, which is all that makes its residual small.
  bool is_trivial = false;
};

/// Scales and judges the frames of one sample. `precision` is that of the stored numbers.
[[nodiscard]] SampleJudgement judge_sample(const Problem& problem, const SampleFigures& sample,
                                           double precision);

}  // namespace divfree::pde
