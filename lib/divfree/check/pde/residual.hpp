#pragma once

#include <functional>
#include <span>
#include <vector>

#include "divfree/check/differences.hpp"

namespace divfree::pde {

/// A component of the field, or one of its derivatives.
struct Unknown {
  int component = 0;
  Orders space{};
  int time = 0;  ///< The order of the derivative in time.

  [[nodiscard]] int order() const { return total(space) + time; }
  bool operator==(const Unknown&) const = default;
};

/// The values of an unknown at this rank's points, with a bound on their error.
struct Estimate {
  Slab value;
  Slab error;
  /// A positive size that is plausible for the unknown. It sets the step by which the unknown is
  /// varied where its value is 0.
  double unit = 1;
};

/// One component at consecutive times round a frame.
struct History {
  std::vector<double> times;
  std::vector<Slab> values;
  Index now = 0;          ///< The place of the frame itself in the two lists.
  double noise = 0;       ///< The rounding error of a value.
  double time_noise = 0;  ///< The rounding error of a time.
};

/// The frames, of `count` in all, that a History at frame `now` needs for derivatives in time up to
/// this order.
[[nodiscard]] Range history_range(Index now, Index count, int order);

/// Differentiates a component. The bound on the error adds the amplified rounding to a multiple of
/// the distance from formulas of other orders. Collective.
[[nodiscard]] Estimate estimate(const Unknown& unknown, const History& history,
                                Differences& differences);

/// The sizes of an equation R = 0 in one frame. Unless a member says otherwise, it is a root mean
/// square over the points where all the equation's unknowns can be had.
struct ResidualSizes {
  double coverage = 0;  ///< The share of the volume that those points have.
  double residual = 0;
  double largest = 0;    ///< The largest magnitude of R.
  double floor = 0;      ///< The bound on R for an exact solution.
  double terms = 0;      ///< The sum of the terms' magnitudes.
  double transport = 0;  ///< The sum of the terms with a first derivative in space.
  /// The sum of the terms of higher order in space that make waves: those of odd order, and all of
  /// them if there is a second derivative in time.
  double waves = 0;
  double change = 0;           ///< The sum of the terms with a derivative in time.
  double drive = 0;            ///< The sum of all the other terms.
  std::vector<double> slopes;  ///< ∂R/∂s, for each unknown s.
};

struct Residual {
  Slab values;
  Slab floor;
  ResidualSizes sizes;
};

/// Gives R at one of this rank's points from the values of the unknowns there.
using PointEquation = std::function<double(Index point, std::span<const double> unknowns)>;

/// Evaluates an equation at every point. Its terms are taken to be s ∂R/∂s for each derivative s,
/// and what remains of R. The floor is the sum of |∂R/∂s| times the error of s. Collective.
[[nodiscard]] Residual measure_residual(const PointEquation& equation,
                                        const std::vector<Unknown>& unknowns,
                                        const std::vector<const Estimate*>& estimates,
                                        const Slab& volumes);

}  // namespace divfree::pde
