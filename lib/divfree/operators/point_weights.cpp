#include "divfree/operators/point_weights.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace divfree {
namespace {

/// The logarithm of each point's smoothed width, which is this axis's factor of V̄. The mean is
/// taken off, so that W keeps the units of a volume.
std::vector<double> smoothed_log_widths(const Axis& axis) {
  const Index n = axis.size() - (axis.repeated_end ? 1 : 0);
  std::vector<double> logs(n);
  if (axis.is_uniform()) return logs;
  for (Index i = 0; i < n; ++i) logs[i] = std::log(axis.width(i));
  if (axis.repeated_end) logs[0] = std::log((axis.width(0) + axis.width(n)) / 2);
  for (int pass = 0; pass < smoothing_passes; ++pass) {
    const std::vector<double> rough = logs;
    const auto at = [&](Index i) {
      return rough[axis.is_periodic() ? (i + n) % n : std::clamp<Index>(i, 0, n - 1)];
    };
    for (Index i = 0; i < n; ++i) logs[i] = (at(i - 1) + 2 * at(i) + at(i + 1)) / 4;
  }
  const double mean = std::reduce(logs.begin(), logs.end()) / static_cast<double>(n);
  for (double& value : logs) value -= mean;
  return logs;
}

/// The factors along a radius that starts on the axis of symmetry.
void weigh_round_axis(AxisOperator& op, const Grid& grid, int axis) {
  const Axis& radius = grid.axes[axis];
  // On centres, a central difference cannot see a checkerboard in r u_r. That grows like 1 / r, and
  // would gather noise in thin cells at the axis. A high cost for the first value rules it out.
  constexpr double first_cost = 100;
  if (op.central_reach > 0 && grid.location == Location::centres && !radius.is_uniform())
    op.normal_weights[0] *= first_cost;
  // The cost of the outer side drives the correction into the core, where the factor r makes it
  // cheap. So that factor levels off beyond a third of the radius. It must remain at the axis,
  // since the correction of u_z would otherwise have a cusp there.
  if (!prescribes_velocity(radius.sides[1])) return;
  const double core = grid.side_position(axis, 1) / 3;
  const auto level_off = [&](std::vector<double>& weights, const std::vector<double>& radii) {
    for (std::size_t i = 0; i < radii.size(); ++i) weights[i] /= std::hypot(1, radii[i] / core);
  };
  level_off(op.tangential_weights, radius.points());
  level_off(op.normal_weights, grid.positions(axis, axis));
}

}  // namespace

double wall_cost(double distance, double size) {
  // A higher cost would change nothing that matters, and would cost the solver its accuracy.
  constexpr double highest = 1e6;
  const double length = 0.2 * size;  // This is ℓ.
  return size == 0 ? 0 : 1 / (std::pow(distance / length, 2) + 1 / highest);
}

double step_along_sides(const Grid& grid, int axis) {
  double step = grid.dimension() > 1 ? INFINITY : 0;
  for (int a = 0; a < grid.dimension(); ++a) {
    const std::vector<double>& edges = grid.axes[a].edges();
    if (a != axis)
      step = std::min(step, (edges.back() - edges.front()) / static_cast<double>(edges.size() - 1));
  }
  return step;
}

void weigh_points_alike(AxisOperator& op, const Grid& grid, int axis) {
  const Axis& along = grid.axes[axis];
  const std::vector<double> logs = smoothed_log_widths(along);
  const Index cells = std::ssize(logs);
  const auto log_width = [&](Index i) {
    return logs[along.is_periodic() ? (i + cells) % cells : std::clamp<Index>(i, 0, cells - 1)];
  };
  const double size = grid.side_position(axis, 1) - grid.side_position(axis, 0);
  // This is the factor 1 + (ℓ / d)², with a term for each of the two sides.
  const auto wall_factor = [&](double position, bool is_normal) {
    double factor = 1;
    for (const int end : {0, 1}) {
      if (!prescribes_velocity(along.sides.at(end))) continue;
      const double distance = std::abs(position - grid.side_position(axis, end));
      const double first_step = along.width(end * (along.size() - 1));
      // The normal component has no shear to protect. If its cost rose within the last few steps, a
      // central difference would keep its errors there, as a checkerboard across the whole box.
      // So its cost levels off within the distance `flat`.
      const double flat = is_normal && op.central_reach > 0
                              ? 2 * std::max(first_step, step_along_sides(grid, axis))
                              : 0;
      // A value on the side itself takes the distance of the next one.
      const double depth = distance > 0 ? distance : first_step;
      // On a stretched axis the cost must still rise gently, like ℓ / d. Otherwise the errors of
      // the interior would reach the thinnest cells as a checkerboard.
      const double gentle = flat > 0 && !along.is_uniform() ? std::sqrt(wall_cost(depth, size)) : 0;
      factor += std::max(wall_cost(std::hypot(depth, flat), size), gentle);
    }
    return factor;
  };
  for (Index i = 0; i < along.size(); ++i)
    op.tangential_weights[i] *= wall_factor(along.points()[i], false) / std::exp(log_width(i));
  const std::vector<double> positions = grid.positions(axis, axis);
  for (Index i = 0; i < std::ssize(positions); ++i) {
    // A value on a face takes the mean of the two cells beside it.
    const Index high = i + (grid.location == Location::faces && along.faces == Faces::high ? 1 : 0);
    const Index low = grid.location == Location::faces ? high - 1 : high;
    op.normal_weights[i] *=
        wall_factor(positions[i], true) / std::exp((log_width(low) + log_width(high)) / 2);
  }
  if (grid.metric.is_axisymmetric() && along.collapsed[0]) weigh_round_axis(op, grid, axis);
  // Scheme central2 mirrors λ in a wall, so the first centre sees only half of the gradient. If it
  // has half the weight too, flow through the wall is removed without a checkerboard. The slip
  // walls of a uniform axis are exempt, so that the fast cosine transform still applies there.
  for (const int end : {0, 1}) {
    const Side kind = along.sides.at(end);
    if (op.central_reach == 1 && grid.location == Location::centres && !along.collapsed.at(end) &&
        (kind == Side::noslip || (kind == Side::wall && !along.is_uniform())))
      op.normal_weights[end * (along.size() - 1)] /= 2;
  }
}

}  // namespace divfree
