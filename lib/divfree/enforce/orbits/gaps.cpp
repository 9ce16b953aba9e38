#include "divfree/enforce/orbits/gaps.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "divfree/base/error.hpp"
#include "divfree/enforce/orbits/local_polynomial.hpp"
#include "divfree/geometry/vector3.hpp"

namespace divfree {
namespace {

using namespace vector3;
using Values = std::span<const double>;

/// A step is long if it is over 2.5 times the lower quartile of all steps. One missing point does
/// not make a step long, but two in a row do.
double longest_short_step(Values times) {
  std::vector<double> steps;
  for (std::size_t i = 1; i < times.size(); ++i) steps.push_back(times[i] - times[i - 1]);
  const auto quartile = steps.begin() + std::ssize(steps) / 4;
  std::ranges::nth_element(steps, quartile);
  return 2.5 * *quartile;
}

/// How many times longer the step that ends at a point is than its neighbours. They are the `most`
/// steps just before it or those just after it, whichever have the shorter mean.
double jump(Values times, Index end, Index most) {
  const Index before = std::min(most, end - 1);
  const Index after = std::min(most, std::ssize(times) - 1 - end);
  const auto density = [&](Index first, Index count) {
    return count == 0 ? 0 : static_cast<double>(count) / (times[first + count] - times[first]);
  };
  return (times[end] - times[end - 1]) *
         std::max(density(end - 1 - before, before), density(end, after));
}

double angle_between(const Point& a, const Point& b) {
  return std::atan2(length(cross(a, b)), inner(a, b));
}

/// Estimates L / m as a vector. Long steps may hide whole turns, so the estimate from the short
/// steps is used if it exceeds that from all steps by more than three times its noise.
Point own_rate(Values times, Values radii, std::span<const Point> directions) {
  struct Run {
    Point sweep{};
    double duration = 0;
  };
  const double limit = longest_short_step(times);
  std::vector<Run> runs(1);
  Run short_steps;
  Point whole{};
  for (std::size_t i = 1; i < times.size(); ++i) {
    const Point sweep = radii[i - 1] * radii[i] * cross(directions[i - 1], directions[i]);
    const double step = times[i] - times[i - 1];
    whole = whole + sweep;
    if (step > limit) {
      runs.emplace_back();
      continue;
    }
    for (Run* run : {&runs.back(), &short_steps}) *run = {run->sweep + sweep, run->duration + step};
  }
  const Point rate = (1 / short_steps.duration) * short_steps.sweep;
  double noise = 0;
  for (const Run& run : runs) noise = std::hypot(noise, length(run.sweep - run.duration * rate));
  const Point overall = (1 / (times.back() - times.front())) * whole;
  return length(rate) - 3 * noise / short_steps.duration > length(overall) ? rate : overall;
}

/// Picks those long steps that are gaps. `directions` has the unit vectors of the positions, and is
/// empty if only radii are known.
Gaps select_gaps(Values times, Values radii, std::span<const Point> directions, const Point& rate) {
  const double limit = longest_short_step(times);
  const auto expected_turn = [&](Index i) {
    return length(rate) * (times[i] - times[i - 1]) / (radii[i - 1] * radii[i]);
  };
  double short_turns = 0;
  double short_time = 0;
  double in_a_row = 0;
  bool covers_a_turn = false;
  for (Index i = 1; i < std::ssize(times); ++i) {
    if (times[i] - times[i - 1] > limit) {
      in_a_row = 0;
      continue;
    }
    const double turn = std::min(expected_turn(i), 1.0);
    short_turns += turn;
    short_time += times[i] - times[i - 1];
    in_a_row += turn;
    covers_a_turn = covers_a_turn || in_a_row > 2 * std::numbers::pi;
  }
  Gaps gaps;
  for (Index i = 1; i < std::ssize(times); ++i) {
    const double step = times[i] - times[i - 1];
    if (step <= limit) continue;
    double turn = expected_turn(i);
    // A step may skip a close approach, of which its ends show nothing. The mean angular speed of
    // the short steps then gives a better guess. It misleads if the steps adapt to the motion,
    // since only the fast part of each turn then has short ones. So below it is used only if short
    // steps cover a whole turn, or if this step is abruptly longer than its neighbours.
    const double mean_turn = step * short_turns / short_time;
    if (!directions.empty()) {
      const double angle = angle_between(directions[i - 1], directions[i]);
      // The motion never turns back, so a step that clearly does has gone the long way round.
      const bool is_back = angle > 0.1 && mean_turn > 0.5 &&
                           inner(cross(directions[i - 1], directions[i]), rate) < 0;
      turn = std::max(turn, is_back ? 2 * std::numbers::pi - angle : angle);
    }
    const double ratio = jump(times, i, 8);
    if (covers_a_turn || std::max(ratio, jump(times, i, 1)) > 4) turn = std::max(turn, mean_turn);
    // A close approach alone hides no whole turn.
    if (mean_turn < 1) turn = std::min(turn, Gap::widest_narrow);
    // A step that is abruptly longer spoils the polynomials across it at a smaller turn.
    if (turn > (ratio > 4 ? 0.5 : 1) || ratio > 20) gaps.push_back({i, turn});
  }
  return gaps;
}

/// A point that is alone between two gaps has no ṙ of its own. It takes one from its neighbour
/// across the narrower gap.
Gaps join_lone_points(Values times, Gaps gaps) {
  gaps.insert(gaps.begin(), {0, INFINITY});
  gaps.push_back({std::ssize(times), INFINITY});
  Gap* last = &gaps.front();
  for (Gap& gap : std::span(gaps).subspan(1)) {
    if (gap.end == last->end + 1) {
      if (gap.is_wide() && last->is_wide()) {
        refuse(
            "gaps in time cut off the point at t = {:.6g}: the orbit may make half a turn or more "
            "before the nearest other, so the point has no velocity. Leave it out, or sample more "
            "finely there",
            times[last->end]);
      }
      (gap.turn > last->turn ? *last : gap).splits_slopes = false;
    }
    if (gap.splits_slopes) last = &gap;
  }
  return {gaps.begin() + 1, gaps.end() - 1};
}

}  // namespace

bool has_long_step(Values times) {
  const double limit = longest_short_step(times);
  return std::ranges::adjacent_find(times, [&](double a, double b) { return b - a > limit; }) !=
         times.end();
}

Gaps find_gaps(Values times, std::span<const Point> positions) {
  if (!has_long_step(times)) return {};
  std::vector<double> radii;
  std::vector<Point> directions;
  for (const Point& position : positions) {
    radii.push_back(length(position));
    directions.push_back((1 / radii.back()) * position);
  }
  return join_lone_points(
      times, select_gaps(times, radii, directions, own_rate(times, radii, directions)));
}

Gaps find_gaps(Values times, Values radii, double rate) {
  return select_gaps(times, radii, {}, {0, 0, rate});
}

std::vector<Range> stretches(const Gaps& gaps, Index points) {
  std::vector<Range> result{{0, points}};
  for (const Gap& gap : gaps) {
    result.back().end = gap.end;
    result.push_back({gap.end, points});
  }
  return result;
}

std::vector<double> close_gaps(Values values, const Gaps& gaps) {
  std::vector<double> result;
  for (const Range stretch : stretches(gaps, std::ssize(values))) {
    const double shift = result.empty() ? 0 : result.back() - values[stretch.begin];
    for (const double value : within(values, stretch)) result.push_back(value + shift);
    if (stretch.begin > 0) result[stretch.begin] = result[stretch.begin - 1];
  }
  return result;
}

std::vector<double> slopes(Values x, Values y, Gaps gaps) {
  std::erase_if(gaps, [](const Gap& gap) { return !gap.splits_slopes; });
  std::vector<double> result;
  for (const Range stretch : stretches(gaps, std::ssize(x)))
    std::ranges::copy(slopes(within(x, stretch), within(y, stretch)), std::back_inserter(result));
  return result;
}

double doubt_across(const Gap& gap, Values x, Values log_r, double power) {
  const auto integral = [&](Index points) {
    const Index first = std::clamp<Index>(gap.end - points / 2, 0, std::ssize(x) - points);
    const Range used{first, first + points};
    return LocalPolynomial::on_interval(within(x, used), within(log_r, used), gap.end - 1 - first)
        .integral_of_exp(power, x[gap.end] - x[gap.end - 1]);
  };
  const Index most = std::min(IntervalRule::most_points, std::ssize(x));
  const auto error = [&](Index points) {
    const double ratio = integral(std::max<Index>(points, 2)) / integral(most);
    return std::isfinite(ratio) ? std::abs(ratio - 1) : INFINITY;
  };
  // Only a constant radius can be trusted over a wide gap.
  return std::max(error(most - 2), gap.is_wide() ? error(2) : 0);
}

}  // namespace divfree
