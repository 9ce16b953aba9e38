#include "divfree/check/mass/total_error.hpp"

#include <array>
#include <cmath>

namespace divfree {
namespace {

/// The mean over the cell of point i of the parabola through the three points from `first` on, less
/// its value at i. This returns the weight of point j in that.
double excess_weight(const GridLines::Line& line, const Axis& axis, bool has_half_ends, Index i,
                     Index first, Index j) {
  const bool is_inside = i >= 0 && i < line.size();
  double below = -line.gap_after(i - 1) / 2;
  double above = line.gap_after(i) / 2;
  if (is_inside) {
    below = has_half_ends && i == 0 ? 0 : axis.edges()[i] - line.place(i);
    above = has_half_ends && i == line.size() - 1 ? 0 : axis.edges()[i + 1] - line.place(i);
  }
  const double a = line.place(first + (j - first + 1) % 3) - line.place(i);
  const double b = line.place(first + (j - first + 2) % 3) - line.place(i);
  const double own = line.place(j) - line.place(i);
  const double mean = (below + above) / 2;
  const double mean_square = (below * below + below * above + above * above) / 3;
  return (mean_square - (a + b) * mean) / ((own - a) * (own - b));
}

/// The weight of each value in the sum of those excesses along one axis.
Slab weights_along(const GridLines& lines, const ResolvedGeometry& geometry, int a,
                   const Slab& volumes) {
  const Axis& axis = geometry.grid.axes[a];
  const bool has_half_ends = !axis.is_periodic() && geometry.point_widths(a)[0] < axis.width(0);
  const GridLines::Line& line = lines.lines()[a];
  // A repeated end shares its volume and its weight with the first point.
  const auto copies = [&](Index i) { return axis.repeated_end && i % line.size() == 0 ? 2 : 1; };
  return lines.along(volumes, a, [&](const double* volume, Index j) {
    const auto count_from = [&](Index k) {
      return volume[k] > 0 && volume[k + 1] > 0 && volume[k + 2] > 0;
    };
    double sum = 0;
    // Far from any side, the weights of a uniform line cancel.
    if (line.is_uniform && count_from(-3) && count_from(1)) return sum;
    for (Index k = -2; k <= 2; ++k) {
      const Index first = count_from(k - 1) ? k - 1 : count_from(k) ? k : k - 2;
      if (!count_from(first) || first > 0 || first < -2) continue;
      sum +=
          copies(j + k) * volume[k] * excess_weight(line, axis, has_half_ends, j + k, j + first, j);
    }
    return sum / copies(j);
  });
}

}  // namespace

TotalError::TotalError(const Geometry& geometry) : volumes_(geometry.volumes()) {
  if (geometry.domain() == nullptr) {
    mesh_filter_ = make_noise_filter(geometry);
    return;
  }
  const Grid& grid = geometry.domain()->grid();
  const GridLines lines(grid);
  Slab weights = weights_along(lines, geometry.resolved(), 0, volumes_);
  for (int a = 1; a < grid.dimension(); ++a)
    weights.add(1, weights_along(lines, geometry.resolved(), a, volumes_));
  for (Index p = 0; p < weights.size(); ++p) {
    if (volumes_.values()[p] > 0 && weights.values()[p] != 0)
      grid_weights_.emplace_back(p, weights.values()[p]);
  }
}

/// Smoothing changes a density by about 1.5 h²∇²ρ, and the sum is off by about h²∇²ρ / 8 in each
/// cell. Uneven cells make a part of that random. The first smoothing only removes noise.
QuadratureError TotalError::on_mesh(Slab density) const {
  constexpr double share_of_change = 1.0 / 12;
  constexpr double deviations = 3;
  mesh_filter_->smooth(density);
  Slab smoother(density.comm(), density.shape());
  smoother.assign(density);
  mesh_filter_->smooth(smoother);
  std::array<double, 2> sums{};
  for (Index p = 0; p < density.size(); ++p) {
    const double error =
        share_of_change * volumes_.values()[p] * (smoother.values()[p] - density.values()[p]);
    if (!std::isnan(error)) sums = {sums[0] + error, sums[1] + error * error};
  }
  density.comm().sum_each(sums);
  return {.with_sign = sums[0], .bound = deviations * std::sqrt(sums[1])};
}

}  // namespace divfree
