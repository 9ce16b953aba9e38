#include "divfree/check/side_survey.hpp"

#include <algorithm>
#include <cmath>

#include "divfree/operators/trace.hpp"

namespace divfree {
namespace {

/// On a shorter axis, the two points of the wide difference are too near each other to tell much.
constexpr Index fewest_points_for_wide_difference = 8;
/// Two differences are far apart if one is four times the other. This is the ratio of the squares.
constexpr double far_apart = 16;

/// An open side may be a wall if the flow through it is under this part of the component's rms.
constexpr double most_crossing_of_a_wall = 0.03;
/// A wall is in doubt if the flow through it is over the first part of the box's rms speed. The
/// second is enough if that flow is smooth, and as fast as the flow near the wall.
constexpr double most_leak = 0.1;
constexpr double most_smooth_leak = 1e-3;
/// Values die away towards a side if their squares there are under this share of those inside.
constexpr double dying_away = 0.01;
/// A smooth field's kink spans two steps, so its square is at most 4 times that of the curvature.
constexpr double least_kink = 10;

/// How many steps make about a sixth of an axis of n points.
Index depth_of(Index n) { return std::max<Index>(n / 6, 1); }

/// The mean of (factor · a) (factor · b).
double mean_product(const Slab& a, const Slab& b, double factor) {
  const std::span<const double> left = a.values();
  const std::span<const double> right = b.values();
  double sum = 0;
  for (std::size_t k = 0; k < left.size(); ++k) sum += (factor * left[k]) * (factor * right[k]);
  return a.comm().sum(sum) / static_cast<double>(count(a.shape()));
}

/// weight_i · u[i] + weight_j · u[j], where i and j are planes along an axis.
Slab combined(const Slab& u, int axis, Index i, double weight_i, Index j, double weight_j) {
  const Index n = u.shape().at(axis);
  if (axis == 0 && u.comm().size() > 1) {
    const Stencil functional(1, n, {{0, i, weight_i}, {0, j, weight_j}});
    return Trace(u.comm(), u.shape(), axis, functional, std::vector<double>(n, 1)).read(u);
  }
  // No other rank is involved. On small frames, setting up a Trace would cost more than the rest.
  Shape shape = u.shape();
  shape.at(axis) = 1;
  Slab result(u.comm(), shape);
  const Index stride = axis == 0 ? shape[1] * shape[2] : axis == 1 ? shape[2] : 1;
  const std::span<double> sums = result.values();
  for (Index start = 0; start < result.size(); start += stride) {
    const double* block = &u.values()[start * n];
    for (Index k = 0; k < stride; ++k)
      sums[start + k] = weight_i * block[i * stride + k] + weight_j * block[j * stride + k];
  }
  return result;
}

/// A component on the plane that is a sixth of the way in from a side.
Slab inside_of_side(const Slab& component, int axis, int end) {
  const Index n = component.shape().at(axis);
  const Index plane = end == 0 ? depth_of(n) : n - 1 - depth_of(n);
  return combined(component, axis, plane, 1, end == 0 ? 0 : n - 1, 0);
}

/// A component, extrapolated linearly to one of an axis's sides.
Slab component_on_side(const Grid& grid, const Field& u, int component, int axis, int end) {
  const std::vector<double> positions = grid.positions(component, axis);
  const Index last = std::ssize(positions) - 1;
  const Index outer = end == 0 ? 0 : last;
  const Index inner = end == 0 ? 1 : last - 1;
  const double beyond =
      (grid.side_position(axis, end) - positions[outer]) / (positions[outer] - positions[inner]);
  return combined(u[component], axis, outer, 1 + beyond, inner, -beyond);
}

}  // namespace

SideSurvey::SideSurvey(int dimension, double precision) : precision_(precision), sums_(dimension) {}

void SideSurvey::add(const Grid& grid, const Field& u, bool is_vector) {
  const double largest = std::ranges::max(largest_magnitudes(u));
  if (!std::isnormal(largest)) return;
  const double factor = 1 / largest;
  const auto mean_square = [&](const Slab& values) { return mean_product(values, values, factor); };
  for (int a = 0; a < grid.dimension(); ++a) {
    Sums& sums = sums_[a];
    for (const Slab& component : u) {
      const Index last = component.shape().at(a) - 1;
      const auto difference = [&](Index i, Index j) { return combined(component, a, i, 1, j, -1); };
      const Slab across = difference(0, last);
      const Slab first_step = difference(1, 0);
      const Slab last_step = difference(last, last - 1);
      sums.across_ends += mean_square(across);
      sums.between_neighbours += (mean_square(first_step) + mean_square(last_step)) / 2;
      if (last + 1 < fewest_points_for_wide_difference) continue;
      const Slab wide = difference(2, last - 2);
      sums.wide_squared += mean_square(wide);
      sums.wide_times_across += mean_product(wide, across, factor);
      sums.wide_times_step +=
          (mean_product(wide, first_step, factor) + mean_product(wide, last_step, factor)) / 2;
      sums.wide_count += static_cast<double>(count(wide.shape()));
      for (const int is_long : {0, 1}) {
        const Index m = is_long == 1 ? depth_of(last + 1) : 1;
        const Slab first_slope = difference(m, 0);
        const Slab last_slope = difference(last, last - m);
        const auto change = [&](Slab slope, const Slab& other) {
          slope.add(-1, other);
          return mean_square(slope);
        };
        sums.kink.at(is_long) += change(difference(m, 0), last_slope);
        sums.curvature.at(is_long) += (change(difference(2 * m, m), first_slope) +
                                       change(difference(last - m, last - 2 * m), last_slope)) /
                                      2;
      }
    }
    if (!is_vector) {
      // Each axis takes an equal share, so that `speed_squared` is the mean square of the values.
      for (const Slab& component : u) sums.component += mean_square(component) / grid.dimension();
      continue;
    }
    sums.component += mean_square(u[a]);
    for (int c = 0; c < grid.dimension(); ++c) {
      for (const int end : {0, 1}) {
        const double on_side = mean_square(component_on_side(grid, u, c, a, end));
        const double inside = mean_square(inside_of_side(u[c], a, end));
        sums.speed_on_side.at(end) += on_side;
        sums.speed_inside.at(end) += inside;
        if (c != a) continue;
        sums.on_side.at(end) += on_side;
        sums.inside.at(end) += inside;
      }
    }
  }
}

double SideSurvey::speed_squared() const {
  double total = 0;
  for (const Sums& sums : sums_) total += sums.component;
  return total;
}

bool SideSurvey::varies(int axis) const {
  // Values that were computed in float64 carry several hundred times the rounding of one number.
  const double noise = std::max(precision_, 1e-13);
  return sums_[axis].between_neighbours > noise * noise * speed_squared();
}

bool SideSurvey::ends_repeat(int axis) const {
  const Sums& sums = sums_[axis];
  if (!varies(axis)) return false;
  if (far_apart * sums.across_ends < sums.between_neighbours) return true;
  // Noise makes even repeated ends differ, so use a regression on the wide difference, whose noise
  // is independent. It puts the ends wide_times_across / wide_times_step steps apart, which is 0 if
  // they repeat and 1 if they do not. They count as repeated if the estimate is under 0.4 and its
  // standard error under 0.2, so that 1 is at least three standard errors away.
  const double error = std::sqrt(sums.across_ends * sums.wide_squared / (sums.wide_count + 1));
  return sums.across_ends < sums.between_neighbours && error < 0.2 * sums.wide_times_step &&
         std::abs(sums.wide_times_across) < 0.4 * sums.wide_times_step;
}

bool SideSurvey::ends_may_repeat(int axis) const {
  // By the regression above, the ends are under half a step apart, with an error under one step.
  const Sums& sums = sums_[axis];
  const double error = std::sqrt(sums.across_ends * sums.wide_squared / (sums.wide_count + 1));
  return varies(axis) && error < sums.wide_times_step &&
         sums.wide_times_across < 0.5 * sums.wide_times_step &&
         sums.across_ends < 2 * sums.between_neighbours;
}

bool SideSurvey::looks_periodic(int axis) const {
  const Sums& sums = sums_[axis];
  // In noise the ends agree as well as neighbours too, but those differ by twice the mean square.
  const double speed_nearby =
      std::max(std::ranges::max(sums.speed_on_side), std::ranges::max(sums.speed_inside));
  const bool is_smooth = sums.between_neighbours < speed_nearby / 2;
  // The two walls of a channel have equal values too, but opposite slopes.
  const bool has_kink = sums.kink[0] > least_kink * sums.curvature[0] ||
                        sums.kink[1] > least_kink * sums.curvature[1];
  // The step across the ends may be somewhat larger than those beside it.
  return varies(axis) && is_smooth && !has_kink && sums.across_ends < 1.5 * sums.between_neighbours;
}

bool SideSurvey::jumps_between_ends(int axis) const {
  const Sums& sums = sums_[axis];
  // A jump of under 1% of the speed does no harm, however flat the field is beside it.
  const double harmless = 1e-4 * speed_squared();
  return sums.across_ends > std::max(far_apart * sums.between_neighbours, harmless);
}

bool SideSurvey::looks_like_wall(int axis, int end) const {
  const Sums& sums = sums_[axis];
  const bool is_closed = crossing(axis, end) < most_crossing_of_a_wall &&
                         sums.on_side.at(end) < dying_away * sums.inside.at(end);
  // A parallel flow has no normal component anywhere, and shows its walls by sticking to them.
  const bool sticks = sums.speed_on_side.at(end) < dying_away * sums.speed_inside.at(end);
  return is_closed || (sticks && !looks_periodic(axis));
}

bool SideSurvey::is_crossed(int axis, int end) const {
  const Sums& sums = sums_[axis];
  const bool goes_on = sums.on_side.at(end) > sums.speed_inside.at(end) / 4 &&
                       sums.on_side.at(end) > far_apart * sums.between_neighbours;
  return leak(axis, end) > (goes_on ? most_smooth_leak : most_leak);
}

double SideSurvey::crossing(int axis, int end) const {
  const Sums& sums = sums_[axis];
  return sums.component == 0 ? 1 : std::sqrt(sums.on_side.at(end) / sums.component);
}

double SideSurvey::leak(int axis, int end) const {
  const double speed = speed_squared();
  return speed == 0 ? 0 : std::sqrt(sums_[axis].on_side.at(end) / speed);
}

}  // namespace divfree
