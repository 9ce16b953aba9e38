#pragma once

#include <span>
#include <vector>

#include "divfree/geometry/grid.hpp"

// A gap is a step in time so much longer than the others that the points do not tell how far the
// orbit turns in it.

namespace divfree {

struct Gap {
  static constexpr double widest_narrow = 2;

  /// The first point after it.
  Index end;
  /// A rough guess of the angle.
  double turn;
  /// Unless a point beside it would be left with no neighbour.
  bool splits_slopes = true;

  /// Whether it may hide half a turn or more.
  [[nodiscard]] bool is_wide() const { return turn > widest_narrow; }
};
using Gaps = std::vector<Gap>;

/// Without one there is no gap, whatever the motion.
[[nodiscard]] bool has_long_step(std::span<const double> times);

/// @throws Error if wide gaps cut off a single point.
[[nodiscard]] Gaps find_gaps(std::span<const double> times, std::span<const Point> positions);
/// `rate` is L / m.
[[nodiscard]] Gaps find_gaps(std::span<const double> times, std::span<const double> radii,
                             double rate);

/// The runs of points between the gaps.
[[nodiscard]] std::vector<Range> stretches(const Gaps& gaps, Index points);

template <class T>
[[nodiscard]] std::span<const T> within(std::span<const T> values, Range stretch) {
  return values.subspan(stretch.begin, stretch.size());
}

/// Shifts each stretch to begin where the one before ends.
[[nodiscard]] std::vector<double> close_gaps(std::span<const double> values, const Gaps& gaps);

/// dy/dx at each point, from its own stretch.
[[nodiscard]] std::vector<double> slopes(std::span<const double> x, std::span<const double> y,
                                         Gaps gaps);

/// The relative error that `running_integral` may have across a gap, judged by lower degrees.
[[nodiscard]] double doubt_across(const Gap& gap, std::span<const double> x,
                                  std::span<const double> log_r, double power);

}  // namespace divfree
