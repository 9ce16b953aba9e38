#include "divfree/enforce/mass.hpp"

#include <cmath>

#include "divfree/arrays/totals.hpp"
#include "divfree/base/error.hpp"

namespace divfree {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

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
  /// The size of a value, before or after.
  double typical_value;
  Slab& result;
  MassDerivatives* derivatives;
};

/// The fields in which each value follows its course. Their total is piecewise linear in μ.
template <class CourseOf>
class Family {
public:
  Family(const Problem& problem, CourseOf course_of) : problem_(problem), course_of_(course_of) {}

  /// Whether a member has the wanted total, where μ has the sign of `sense` and no direction is
  /// negative.
  [[nodiscard]] bool reaches_total(double sense) const {
    set_each([&](const Course& course, Index /*p*/) {
      return (sense > 0 ? course.high : course.low).value;
    });
    // An infinite limit gives NaN.
    return !(sense * (problem_.mass - total().sum) > 0);
  }

  /// Sets the result to the member with the wanted total, by Newton's method within a bracket, and
  /// returns whether there is one. `sense` is 1 if the total rises with μ, and else -1.
  [[nodiscard]] bool solve(double least_mu, double typical_mu, double sense) const {
    constexpr int most_steps = 200;
    double low = least_mu;
    double high = infinity;
    double mu = 0;
    for (int step = 0; step < most_steps; ++step) {
      const double slope = take(mu);
      const Totals totals = total();
      const double missing = problem_.mass - totals.sum;
      if (std::abs(missing) <= 1e-15 * totals.magnitude) {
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
      if (next > low && next < high && std::abs(next - mu) > 4e-16 * std::abs(mu)) {
        mu = next;
        continue;
      }
      // A search that has stalled at a limit on μ lacks more than rounding.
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

  /// Spreads what rounding has left over the values that have room, where μ itself is too coarse.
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

/// The distance within which a value sits at a bound: a few roundings of the largest in float32.
/// Solvers leave such traces in a pure phase.
double margin_of_bounds(const Slab& density, const Slab& volumes, Bounds bounds) {
  double largest = 0;
  for (Index p = 0; p < density.size(); ++p) {
    if (volumes.values()[p] == 0) continue;
    largest = std::max(largest, std::abs(std::clamp(density.values()[p], bounds.low, bounds.high)));
  }
  return 5e-7 * density.comm().max(largest);
}

/// Three families, each of which begins where the one before has no room left.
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

}  // namespace

void enforce_mass(const Slab& density, const Slab& volumes, double mass, Bounds bounds,
                  MassMethod method, Slab& result, MassDerivatives* derivatives) {
  result.fill(1);
  const double volume = integrate(result, volumes).sum;
  const double slack = 1e-15 * std::abs(mass);
  if (volume == 0 || bounds.low > bounds.high || bounds.low * volume > mass + slack ||
      bounds.high * volume < mass - slack) {
    refuse(
        "no field between {:g} and {:g} has the total {:.12g} on a volume of {:.12g}. Widen {} and "
        "{}, or change {}",
        bounds.low, bounds.high, mass, volume, Option{"min"}, Option{"max"}, Option{"mass"});
  }
  const Totals given = integrate(density, volumes);
  const double typical_value = (given.magnitude + std::abs(mass)) / volume;
  const Problem problem{density, volumes, mass, bounds, typical_value, result, derivatives};
  if (method == MassMethod::scale) {
    if (scale(problem)) return;
    refuse("no positive factor takes the total from {:.12g} to {:.12g} within the bounds. Use {}",
           given.sum, mass, Option{"method", "nearest"});
  }
  const bool has_bound = std::isfinite(bounds.low) || std::isfinite(bounds.high);
  if (!(method == MassMethod::interior && has_bound ? move_interior_first(problem)
                                                    : shift(problem)))
    fail("the total {:.12g} was not reached. Check that the values are of a reasonable size", mass);
}

Index count_moved_off_bounds(const Slab& density, const Slab& volumes, Bounds bounds,
                             const Slab& result) {
  double count = 0;
  for (Index p = 0; p < density.size(); ++p) {
    const double before = density.values()[p];
    const double after = result.values()[p];
    const bool has_left = (before <= bounds.low && after > bounds.low) ||
                          (before >= bounds.high && after < bounds.high);
    count += volumes.values()[p] > 0 && has_left ? 1 : 0;
  }
  return static_cast<Index>(density.comm().sum(count));
}

MovedMass measure_moved_mass(const Slab& density, const Slab& volumes, Bounds bounds,
                             const Slab& result) {
  const double margin = margin_of_bounds(density, volumes, bounds);
  std::array<double, 2> sums{};
  for (Index p = 0; p < density.size(); ++p) {
    if (volumes.values()[p] == 0) continue;
    const double before = std::clamp(density.values()[p], bounds.low, bounds.high);
    const double moved = volumes.values()[p] * std::abs(result.values()[p] - before);
    sums[0] += moved;
    if (std::min(before - bounds.low, bounds.high - before) <= margin) sums[1] += moved;
  }
  density.comm().sum_each(sums);
  return {sums[0], sums[1]};
}

}  // namespace divfree
