#include "divfree/check/side_survey.hpp"

#include <cmath>

#include "divfree/operators/trace.hpp"

namespace divfree {
namespace {

double mean_product(const Slab& a, const Slab& b, double scale) {
  double sum = 0;
  for (Index k = 0; k < a.size(); ++k) sum += (a.values()[k] / scale) * (b.values()[k] / scale);
  return a.comm().sum(sum) / static_cast<double>(count(a.shape()));
}

/// weight_i · u[i] + weight_j · u[j] along an axis.
Slab combined(const Slab& u, int axis, Index i, double weight_i, Index j, double weight_j) {
  const Index n = u.shape().at(axis);
  const Stencil functional(1, n, {{0, i, weight_i}, {0, j, weight_j}});
  return Trace(u.comm(), u.shape(), axis, functional, std::vector<double>(n, 1)).read(u);
}

}  // namespace

SideSurvey::SideSurvey(int dimension, double precision) : precision_(precision), sums_(dimension) {}

void SideSurvey::add(const Grid& grid, const Field& u, bool is_vector) {
  const double scale = std::ranges::max(largest_magnitudes(u));
  if (scale == 0) return;
  const auto mean_square = [&](const Slab& values) { return mean_product(values, values, scale); };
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
      if (last < 7) continue;
      const Slab wide = difference(2, last - 2);
      sums.wide_squared += mean_square(wide);
      sums.wide_times_across += mean_product(wide, across, scale);
      sums.wide_times_step +=
          (mean_product(wide, first_step, scale) + mean_product(wide, last_step, scale)) / 2;
      sums.points += static_cast<double>(count(wide.shape()));
    }
    if (!is_vector) {
      for (const Slab& component : u) sums.component += mean_square(component) / grid.dimension();
      continue;
    }
    sums.component += mean_square(u[a]);
    const std::vector<double> positions = grid.positions(a, a);
    const Index last = std::ssize(positions) - 1;
    for (const int end : {0, 1}) {
      const Index outer = end == 0 ? 0 : last;
      const Index inner = end == 0 ? 1 : last - 1;
      const double beyond =
          (grid.side_position(a, end) - positions[outer]) / (positions[outer] - positions[inner]);
      sums.on_side.at(end) += mean_square(combined(u[a], a, outer, 1 + beyond, inner, -beyond));
    }
  }
}

double SideSurvey::speed_squared() const {
  double total = 0;
  for (const Sums& sums : sums_) total += sums.component;
  return total;
}

bool SideSurvey::varies(int axis) const {
  const double noise = std::max(precision_, 1e-13);
  return sums_[axis].between_neighbours > noise * noise * speed_squared();
}

bool SideSurvey::ends_repeat(int axis) const {
  const Sums& sums = sums_[axis];
  if (!varies(axis)) return false;
  if (16 * sums.across_ends < sums.between_neighbours) return true;
  // Noise hides that. By regression, the ends are wide_times_across / wide_times_step steps apart:
  // 0 if they repeat and 1 if not, give or take this much.
  const double uncertainty = std::sqrt(sums.across_ends * sums.wide_squared / (sums.points + 1));
  return sums.across_ends < sums.between_neighbours && uncertainty < 0.2 * sums.wide_times_step &&
         std::abs(sums.wide_times_across) < 0.4 * sums.wide_times_step;
}

bool SideSurvey::looks_periodic(int axis) const {
  const Sums& sums = sums_[axis];
  return varies(axis) && sums.across_ends < 1.5 * sums.between_neighbours &&
         sums.between_neighbours < speed_squared() / 2;
}

bool SideSurvey::jumps_between_ends(int axis) const {
  const Sums& sums = sums_[axis];
  return sums.across_ends > std::max(16 * sums.between_neighbours, 1e-4 * speed_squared());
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
