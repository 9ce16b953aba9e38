#pragma once

// A slow leak, or a pattern that fades, leaves a residual far under the floor of any one frame.
// Unlike noise and most errors of differences, that residual keeps its sign, and adds up over time.

#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "divfree/check/mass/flux_meter.hpp"

namespace divfree {

/// One linear figure of the continuity residual, taken in several ways.
struct Readings {
  double by_scheme = 0;
  double sharp = 0;       ///< By differences of high order, or where there are none by the scheme.
  double time_error = 0;  ///< The distance between two rules for the integral over time.
};

/// The same as fields, with an integral over each control volume.
struct ResidualReadings {
  Slab by_scheme, sharp, time_error;
};

/// What one frame adds to the slow faults. Below, p is the density less its mean.
struct SlowFigures {
  Blocks blocks;
  std::vector<Readings> regions;  ///< The residual's mean over each block.
  Readings in_phase;              ///< The mean of p times the residual.
  double variance = 0;            ///< The mean of p², or 0 if that is only rounding.
  Extent density;
  /// The root mean square of the part of an innocent residual that may keep its sign.
  double steady_error = 0;

  friend auto members_of(SlowFigures& f) {
    return std::tie(f.blocks, f.regions, f.in_phase, f.variance, f.density, f.steady_error);
  }
};

/// `masses` are the density's integrals over the control volumes, `precision` is that of its stored
/// type, and `steady_error` is a norm. Collective.
[[nodiscard]] SlowFigures measure_slow_figures(const FluxMeter& meter, const Slab& masses,
                                               const ResidualReadings& residual,
                                               double steady_error, double precision);

struct SlowFrame {
  double time = 0;
  const SlowFigures* figures = nullptr;
};

struct SlowFault {
  Verdict verdict = Verdict::pass;
  Measured share;  ///< The change that no flux explains, over the pattern's amplitude.
  std::string note;

  [[nodiscard]] bool is_better_than(const SlowFault& other) const {
    return std::tie(verdict, share.value) < std::tie(other.verdict, other.share.value);
  }
};

/// The worse of the damping and the local leak that the frames of one sample show.
[[nodiscard]] SlowFault find_slow_fault(std::span<const SlowFrame> frames);

}  // namespace divfree
