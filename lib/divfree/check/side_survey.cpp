#include "divfree/check/side_survey.hpp"

#include <cmath>

#include "divfree/operators/trace.hpp"

namespace divfree {
namespace {

double mean_square(const Slab& values, double scale) {
  double sum = 0;
  for (const double value : values.values()) sum += (value / scale) * (value / scale);
  return values.comm().sum(sum) / static_cast<double>(count(values.shape()));
}

}  // namespace

SideSurvey::SideSurvey(const Domain& domain, double precision)
    : domain_(domain), precision_(precision), sums_(domain.grid().axes.size()) {}

void SideSurvey::add(const Field& u) {
  const double scale = std::ranges::max(largest_magnitudes(u));
  if (scale == 0) return;
  const Grid& grid = domain_.grid();
  for (int a = 0; a < grid.dimension(); ++a) {
    Sums& sums = sums_[a];
    // The mean square of weight_i · u[i] + weight_j · u[j] along the axis.
    const auto combined = [&](int c, Index i, double weight_i, Index j, double weight_j) {
      const Index n = u[c].shape().at(a);
      const Trace trace(domain_.comm(), u[c].shape(), a,
                        Stencil(1, n, {{0, i, weight_i}, {0, j, weight_j}}),
                        std::vector<double>(n, 1));
      return mean_square(trace.read(u[c]), scale);
    };
    for (int c = 0; c < grid.dimension(); ++c) {
      const Index last = u[c].shape().at(a) - 1;
      sums.across_ends += combined(c, 0, 1, last, -1);
      sums.between_neighbours +=
          (combined(c, 0, 1, 1, -1) + combined(c, last, 1, last - 1, -1)) / 2;
    }
    sums.component += mean_square(u[a], scale);
    const Index last = u[a].shape().at(a) - 1;
    for (const int end : {0, 1}) {
      const std::vector<double> positions = grid.positions(a, a);
      const Index outer = end == 0 ? 0 : last;
      const Index inner = end == 0 ? 1 : last - 1;
      const double beyond =
          (grid.side_position(a, end) - positions[outer]) / (positions[outer] - positions[inner]);
      sums.on_side.at(end) += combined(a, outer, 1 + beyond, inner, -beyond);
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
  return varies(axis) && 16 * sums_[axis].across_ends < sums_[axis].between_neighbours;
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
