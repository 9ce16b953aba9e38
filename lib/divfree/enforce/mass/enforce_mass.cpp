#include "divfree/enforce/mass/enforce_mass.hpp"

#include <algorithm>
#include <cmath>

#include "divfree/arrays/totals.hpp"
#include "divfree/base/error.hpp"

namespace divfree {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
/// The relative error of a compensated total, which is a few roundings of float64.
constexpr double total_rounding = 1e-15;

/// A number, with its derivative by the density at the same point.
struct Linear {
  double value = 0;
  double slope = 0;
};

/// What becomes of one value: start + μ · direction, clipped to lie between low and high.
struct Course {
  Linear start, direction, low, high;

  static Course fixed_at(Linear value) { return {value, {}, value, value}; }
  [[nodiscard]] double unclipped(double mu) const { return start.value + mu * direction.value; }
};

struct Problem {
  const Slab& density;
  const Slab& volumes;
  double mass;
  Bounds bounds;
  /// The mean magnitude of the values before the repair, plus that after it.
  double typical_value;
  Slab& result;
  MassDerivatives* derivatives;
};

/// The fields, one for each μ, in which every value follows its course. Their total is piecewise
/// linear in μ. `CourseOf` gives a value's course from its density.
template <class CourseOf>
class Family {
public:
  Family(const Problem& problem, CourseOf course_of) : problem_(problem), course_of_(course_of) {}

  /// Whether a member has the wanted total, if μ moves in the direction of `sense`. No course may
  /// have a negative direction.
  [[nodiscard]] bool reaches_total(double sense) const {
    set_each([&](const Course& course, Index /*p*/) {
      return (sense > 0 ? course.high : course.low).value;
    });
    // An infinite limit makes the total NaN, and then any total can be reached.
    return !(sense * (problem_.mass - total().sum) > 0);
  }

  /// Sets the result to the member with the wanted total, by Newton's method within a bracket, and
  /// returns whether there is one. `sense` is 1 if the total rises with μ, and else −1. While the
  /// bracket is open at one end, μ takes steps of at least `typical_mu`.
  [[nodiscard]] bool solve(double least_mu, double typical_mu, double sense) const {
    // Bisection alone would find all digits of μ in far fewer steps.
    constexpr int most_steps = 200;
    double low = least_mu;
    double high = infinity;
    double mu = 0;
    for (int step = 0; step < most_steps; ++step) {
      const double slope = take(mu);
      const Totals totals = total();
      const double missing = problem_.mass - totals.sum;
      if (std::abs(missing) <= total_rounding * totals.magnitude) {
        differentiate(mu);
        return true;
      }
      (sense * missing > 0 ? low : high) = mu;
      double next = mu + missing / slope;
      if (!(next > low && next < high)) {
        next = std::isinf(high - low)
                   ? mu + std::copysign(typical_mu + std::abs(mu), sense * missing)
                   : (low + high) / 2;
      }
      const bool moves_beyond_rounding = std::abs(next - mu) > 4e-16 * std::abs(mu);
      if (next > low && next < high && moves_beyond_rounding) {
        mu = next;
        continue;
      }
      // μ can go no further. If more than rounding is missing, its lower limit has stopped it.
      if (std::isfinite(least_mu) && std::abs(missing) > 1e-9 * std::abs(problem_.mass)) break;
      polish(missing);
      differentiate(mu);
      return true;
    }
    return false;
  }

private:
  [[nodiscard]] double volume(Index p) const { return problem_.volumes.values()[p]; }
  [[nodiscard]] Totals total() const { return integrate(problem_.result, problem_.volumes); }

  template <class ValueOf>
  void set_each(const ValueOf& value_of) const {
    const std::span<const double> density = problem_.density.values();
    const std::span<double> result = problem_.result.values();
    for (Index p = 0; p < std::ssize(result); ++p)
      result[p] = volume(p) == 0 ? density[p] : value_of(course_of_(density[p]), p);
  }

  /// Sets the result to the member with this μ, and returns the slope of its total.
  [[nodiscard]] double take(double mu) const {
    double slope = 0;
    set_each([&](const Course& course, Index p) {
      const double value = course.unclipped(mu);
      if (value >= course.low.value && value <= course.high.value)
        slope += volume(p) * course.direction.value;
      return std::clamp(value, course.low.value, course.high.value);
    });
    return problem_.result.comm().sum(slope);
  }

  /// The last digit of μ may be too coarse to give the exact total. This spreads what is `missing`
  /// evenly over the values that have room.
  void polish(double missing) const {
    const std::span<const double> result = problem_.result.values();
    const auto has_room = [&](const Course& course, Index p) {
      return course.direction.value != 0 &&
             (missing > 0 ? result[p] < course.high.value : result[p] > course.low.value);
    };
    double room = 0;
    for (Index p = 0; p < std::ssize(result); ++p)
      room += has_room(course_of_(problem_.density.values()[p]), p) ? volume(p) : 0;
    room = problem_.result.comm().sum(room);
    set_each([&](const Course& course, Index p) {
      if (!has_room(course, p)) return result[p];
      return std::clamp(result[p] + missing / room, course.low.value, course.high.value);
    });
  }

  /// Sets the derivatives of the member with this μ, if they are wanted.
  void differentiate(double mu) const {
    if (problem_.derivatives == nullptr) return;
    auto& [by_density, by_mu, by_both] = *problem_.derivatives;
    for (Index p = 0; p < by_density.size(); ++p) {
      const double density = problem_.density.values()[p];
      Course course = volume(p) == 0 ? Course::fixed_at({density, 1}) : course_of_(density);
      if (course.unclipped(mu) <= course.low.value) course = Course::fixed_at(course.low);
      if (course.unclipped(mu) >= course.high.value) course = Course::fixed_at(course.high);
      by_density.values()[p] = course.start.slope + mu * course.direction.slope;
      by_mu.values()[p] = course.direction.value;
      by_both.values()[p] = course.direction.slope;
    }
  }

  const Problem& problem_;
  CourseOf course_of_;
};

bool shift(const Problem& problem) {
  const Family shifted(problem, [bounds = problem.bounds](double density) {
    return Course{{density, 1}, {1}, {bounds.low}, {bounds.high}};
  });
  return shifted.solve(-infinity, problem.typical_value, 1);
}

bool scale(const Problem& problem) {
  const Family scaled(problem, [bounds = problem.bounds](double density) {
    return Course{{density, 1}, {density, 1}, {bounds.low}, {bounds.high}};
  });
  // The factor 1 + μ may not turn the sign.
  return scaled.solve(-1, 1, problem.mass < 0 ? -1 : 1);
}

/// Tries three families in turn: shifts, stretches, and at last a shift of the values at a bound.
/// Each begins where the one before has no room left, so the result is continuous in the total.
bool move_interior_first(const Problem& problem) {
  const Bounds bounds = problem.bounds;
  const Linear low{bounds.low};
  const Linear high{bounds.high};
  const double margin = margin_of_bounds(problem.density, problem.volumes, bounds);
  const auto clipped = [=](double density) {
    return density <= low.value ? low : density >= high.value ? high : Linear{density, 1};
  };
  const auto distance_to_bound = [=](double density) {
    return density - low.value < high.value - density ? Linear{density - low.value, 1}
                                                      : Linear{high.value - density, -1};
  };
  const auto is_at_bound = [=](double density) {
    return distance_to_bound(density).value <= margin;
  };
  for (Index p = 0; p < problem.result.size(); ++p)
    problem.result.values()[p] = clipped(problem.density.values()[p]).value;
  const double sense = problem.mass < integrate(problem.result, problem.volumes).sum ? -1 : 1;

  const Family shifted(problem, [=](double density) {
    if (is_at_bound(density)) return Course::fixed_at(clipped(density));
    // The limits are the nearer bound, and its mirror image about the value.
    const auto [distance, side] = distance_to_bound(density);
    return side > 0 ? Course{{density, 1}, {1}, low, {std::min(density + distance, high.value), 2}}
                    : Course{{density, 1}, {1}, {std::max(density - distance, low.value), 2}, high};
  });
  if (shifted.reaches_total(sense)) return shifted.solve(-infinity, problem.typical_value, 1);

  const Family stretched(problem, [=](double density) {
    if (is_at_bound(density)) return Course::fixed_at(clipped(density));
    return Course{{density, 1}, distance_to_bound(density), low, high};
  });
  if (stretched.reaches_total(sense)) return stretched.solve(-infinity, 1, 1);

  const Family spilled(problem, [=](double density) {
    if (is_at_bound(density)) return Course{clipped(density), {1}, low, high};
    return Course::fixed_at(sense > 0 ? high : low);
  });
  return spilled.solve(-infinity, problem.typical_value, 1);
}

void require_feasible(const MassGoal& goal, double volume) {
  const auto [low, high] = goal.bounds;
  if (std::isnan(low) || std::isnan(high))
    refuse("{} or {} is NaN. Give a number, or leave it out", Option{"min"}, Option{"max"});
  if (!std::isfinite(goal.total)) {
    refuse(
        "the target is not finite, because an earlier frame or its flow is not. Repair that, or "
        "give {} a number",
        Option{"mass"});
  }
  const double slack = total_rounding * std::abs(goal.total);
  if (volume == 0 || low > high || low * volume > goal.total + slack ||
      high * volume < goal.total - slack) {
    refuse(
        "no field between {:g} and {:g} has the total {:.12g} on a volume of {:.12g}. Widen {} and "
        "{}, or change {}",
        low, high, goal.total, volume, Option{"min"}, Option{"max"}, Option{"mass"});
  }
}

}  // namespace

Bounds float32_bounds(Bounds bounds, double scale, double offset) {
  const auto move_inward = [=](double bound, double inward) {
    if (std::isinf(bound)) return bound;
    auto stored = static_cast<float>((bound - offset) / scale);
    if (inward * (stored * scale + offset - bound) < 0)
      stored = std::nextafter(stored, inward * scale > 0 ? INFINITY : -INFINITY);
    return stored * scale + offset;
  };
  return {move_inward(bounds.low, 1), move_inward(bounds.high, -1)};
}

double margin_of_bounds(const Slab& density, const Slab& volumes, Bounds bounds) {
  constexpr double four_float32_roundings = 5e-7;
  double largest = 0;
  for (Index p = 0; p < density.size(); ++p) {
    if (volumes.values()[p] == 0) continue;
    largest = std::max(largest, std::abs(std::clamp(density.values()[p], bounds.low, bounds.high)));
  }
  return four_float32_roundings * density.comm().max(largest);
}

double enforce_mass(const Slab& density, const Slab& volumes, const MassGoal& goal, Slab& result,
                    MassDerivatives* derivatives) {
  const Totals given = integrate(density, volumes);
  if (std::isnan(given.sum)) {
    refuse(
        "the density has a value that is not finite, or its total overflows. Repair it, or leave "
        "it out with {}",
        Option{"mask"});
  }
  result.fill(1);
  const double volume = integrate(result, volumes).sum;
  require_feasible(goal, volume);
  const Problem problem{.density = density,
                        .volumes = volumes,
                        .mass = goal.total,
                        .bounds = goal.bounds,
                        .typical_value = (given.magnitude + std::abs(goal.total)) / volume,
                        .result = result,
                        .derivatives = derivatives};
  if (goal.method == MassMethod::scale) {
    if (!scale(problem)) {
      refuse("no positive factor takes the total from {:.12g} to {:.12g} within the bounds. Use {}",
             given.sum, goal.total, Option{"method", "nearest"});
    }
  } else if (!(goal.spares_bounds() ? move_interior_first(problem) : shift(problem))) {
    fail("the total {:.12g} was not reached. Check that the values are of a reasonable size",
         goal.total);
  }
  return given.sum;
}

}  // namespace divfree
