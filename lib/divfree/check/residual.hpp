#pragma once

#include <functional>

#include "divfree/check/differences.hpp"

namespace divfree {

/// A component of the field, or one of its derivatives.
struct Unknown {
  int component = 0;
  Orders space{};
  int time = 0;

  [[nodiscard]] int order() const { return total(space) + time; }
  bool operator==(const Unknown&) const = default;
};

/// An unknown at this rank's points, with a bound on its error.
struct Estimate {
  Slab value;
  Slab error;
  double unit = 1;  ///< A size that is plausible for it, and positive.
};

/// One component at consecutive times round a frame.
struct History {
  std::vector<double> times;
  std::vector<Slab> values;
  Index now = 0;
  double noise = 0;       ///< The rounding error of a value.
  double time_noise = 0;  ///< That of a time.
};

/// The frames that a History needs for a derivative in time, of `count` in all.
[[nodiscard]] Range history_range(Index now, Index count, int order);
/// Collective.
[[nodiscard]] Estimate estimate(const Unknown& unknown, const History& history,
                                Differences& differences);

/// Root mean squares over the points of a frame where all of an equation's unknowns can be had.
struct ResidualSizes {
  double coverage = 0;  ///< Their share of the volume.
  double residual = 0;
  double largest = 0;  ///< The largest magnitude.
  double floor = 0;
  double terms = 0;      ///< Of the sum of the terms' magnitudes.
  double transport = 0;  ///< Of the sum of the terms with one derivative in space.
  double waves = 0;      ///< Of that of the terms of higher order in space that make waves.
  double change = 0;     ///< Of that of the terms with a derivative in time.
  double drive = 0;      ///< Of all the rest.
};

struct Residual {
  Slab values;
  Slab floor;
  ResidualSizes sizes;
  /// The root mean square of ∂R/∂s, for each unknown s.
  std::vector<double> slopes;
};

/// R at one of this rank's points, given the unknowns there.
using PointEquation = std::function<double(Index point, std::span<const double> unknowns)>;

/// The terms of R are s ∂R/∂s for each derivative s, and what remains. The floor is the sum of
/// |∂R/∂s| times the error of s. Collective.
[[nodiscard]] Residual measure_residual(const PointEquation& equation,
                                        const std::vector<Unknown>& unknowns,
                                        const std::vector<const Estimate*>& estimates,
                                        const Slab& volumes);

}  // namespace divfree
