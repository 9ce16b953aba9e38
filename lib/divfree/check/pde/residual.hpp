#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "divfree/check/differences.hpp"
#include "divfree/check/noise_filter.hpp"
#include "divfree/check/verdict.hpp"

namespace divfree::pde {

/// A component of the field, or one of its derivatives.
struct Unknown {
  int component = 0;  ///< The forcings are numbered after the field's components.
  Orders space{};
  int time = 0;  ///< The order of the derivative in time.

  [[nodiscard]] int order() const { return total(space) + time; }
  bool operator==(const Unknown&) const = default;
};

/// The values of an unknown at this rank's points, with a bound on their error.
struct Estimate {
  Slab value;
  Slab error;
  /// The factor by which the formulas amplify an error that differs from value to value.
  Slab gains;
  /// The root mean square of each part of that error.
  FloorParts error_parts;
  /// The root mean square of what the field's noise adds to the unknown.
  double noise = 0;
  /// The same unknown of the History's jolt, with 1 / step for each d/dt. Empty if there is none.
  std::optional<Slab> jolt;
  /// For a first derivative in time, the values that it is the rate of, less a constant.
  std::optional<Slab> pattern;
  /// For a second derivative in time, the first.
  std::optional<Slab> speed;
  /// A positive size that is plausible for the unknown. It sets the step by which the unknown is
  /// varied where its value is 0.
  double unit = 1;
};

/// One component at consecutive times round a frame.
struct History {
  std::vector<double> times;
  std::vector<Slab> values;
  Index now = 0;             ///< The place of the frame itself in the two lists.
  double middle = 0;         ///< The middle of the frame's range of values.
  double rounding = 0;       ///< The rounding error of a value.
  double time_rounding = 0;  ///< The rounding error of a time.
  /// How far the rounding of its coordinates may have changed the frame, at each node or cell.
  Slab misplacement;
  /// The relative error that the same rounding makes in the domain's length along x, y and z.
  Point length_errors{};
  Roughness roughness;  ///< Of the frame.
  /// The difference of order 6 in time, which is about as large as any jump between the frames. It
  /// is empty if there are too few of them.
  std::optional<Slab> jolt;
};

/// The frames, of `count` in all, that a History at frame `now` needs for derivatives in time up to
/// this order.
[[nodiscard]] Range history_range(Index now, Index count, int order);

/// What belongs in a History's `jolt`, once it has its times and values.
[[nodiscard]] std::optional<Slab> find_jolt(const History& history);

/// Differentiates a component. The bound on the error adds the amplified rounding to a multiple of
/// the distance from formulas of other orders, less what noise explains of it. Collective.
[[nodiscard]] Estimate estimate(const Unknown& unknown, const History& history,
                                Differences& differences);

/// The sizes of an equation R = 0 in one frame. Unless a member says otherwise, it is a root mean
/// square over the points where all the equation's unknowns can be had.
struct ResidualSizes {
  double coverage = 0;  ///< The share of the volume that those points have.
  double residual = 0;
  double largest = 0;           ///< The largest magnitude of R.
  double floor = 0;             ///< The bound on R for an exact solution.
  Limit limit = Limit::points;  ///< What most of that bound is due to.
  double noise = 0;             ///< What the field's noise adds to the terms.
  double terms = 0;             ///< The sum of the terms' magnitudes.
  double transport = 0;         ///< The sum of the terms with a first derivative in space.
  /// The sum of the terms of higher order in space that make waves: those of odd order, and all of
  /// them if there is a second derivative in time.
  double waves = 0;
  double change = 0;  ///< The sum of the terms with a derivative in time.
  double drive = 0;   ///< The sum of all the other terms.
  /// The last two again, for the jolt in place of the field. In a solution they are alike.
  double jolt_change = 0, jolt_drive = 0;
  /// The rates at which R alone would change the mean and the standard deviation of the first
  /// component that has a first derivative in time, and that deviation. They have signs.
  double mean_rate = 0, deviation_rate = 0, deviation = 0;
  /// For the first component that has a second derivative in time, the mean of its speed times the
  /// acceleration that R gives it, and the mean square of that speed.
  double power = 0, speed_squared = 0;
  /// The largest part of R that is a multiple of one term, as all of it is if a coefficient is
  /// wrong.
  double along_terms = 0;
  /// R and its bound again, over the points where the formulas amplify errors least. Beside a side
  /// they are one-sided, and their errors there may hide a fault that the other points show.
  double inner_residual = 0, inner_floor = 0;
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
