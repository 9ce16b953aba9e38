#pragma once

#include <span>
#include <vector>

#include "divfree/geometry/grid.hpp"

// A gap is a step in time so much longer than the others that the points do not tell how far the
// orbit turns in it. A stretch is a run of points between gaps.

namespace divfree {

struct Gap {
  /// `turn` is rough, so a gap is safely under half a turn only up to this angle.
  static constexpr double widest_narrow = 2;

  /// The index of the first point after the gap.
  Index end;
  /// A rough guess of the angle that the orbit turns in the gap.
  double turn;
  /// Whether ṙ on each side must come from that side alone. It is false where that would leave a
  /// point with no neighbour.
  bool splits_slopes = true;

  /// Whether it may hide half a turn or more.
  [[nodiscard]] bool is_wide() const { return turn > widest_narrow; }
};
using Gaps = std::vector<Gap>;

/// Whether any step is much longer than most. If none is, there is no gap, whatever the motion.
[[nodiscard]] bool has_long_step(std::span<const double> times);

/// Returns the gaps in the order of time.
/// @throws Error if wide gaps cut off a single point.
[[nodiscard]] Gaps find_gaps(std::span<const double> times, std::span<const Point> positions);
/// The same from radii alone. `rate` is L / m.
[[nodiscard]] Gaps find_gaps(std::span<const double> times, std::span<const double> radii,
                             double rate);

/// The runs of points between the gaps.
[[nodiscard]] std::vector<Range> stretches(const Gaps& gaps, Index points);

template <class T>
[[nodiscard]] std::span<const T> within(std::span<const T> values, Range stretch) {
  return values.subspan(stretch.begin, stretch.size());
}

/// Shifts the values of each stretch so that they begin where those of the stretch before end.
[[nodiscard]] std::vector<double> close_gaps(std::span<const double> values, const Gaps& gaps);

/// dy/dx at each point, from the points of its own stretch.
[[nodiscard]] std::vector<double> slopes(std::span<const double> x, std::span<const double> y,
                                         Gaps gaps);

/// Estimates the relative error of `running_integral` across a gap, as its difference from the
/// integral of a polynomial of lower degree.
[[nodiscard]] double doubt_across(const Gap& gap, std::span<const double> x,
                                  std::span<const double> log_r, double power);

}  // namespace divfree
