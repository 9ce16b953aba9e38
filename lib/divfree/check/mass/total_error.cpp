#include "divfree/check/mass/total_error.hpp"

#include <array>
#include <cmath>

namespace divfree {
namespace {

/// The means of x and x² over the true volume of a cell, where x is the offset from its point.
struct Moments {
  double mean = 0;
  double mean_square = 0;
};

/// Those of point i along axis a, by Simpson's rule. A periodic line goes on past its ends.
Moments moments_of_cell(const GridLines::Line& line, const ResolvedGeometry& geometry, int a,
                        Index i) {
  const Axis& axis = geometry.grid.axes[a];
  const double place = line.place(i);
  std::array ends{place - line.gap_after(i - 1) / 2, place + line.gap_after(i) / 2};
  if (i >= 0 && i < line.size()) ends = {axis.edges()[i], axis.edges()[i + 1]};
  const Metric metric = geometry.grid.is_curved_along(a) ? geometry.metric() : Metric();
  const bool on_nodes = geometry.grid.location == Location::nodes && geometry.location_known;
  for (const int end : {0, 1}) {
    if (axis.is_periodic() || i != end * (line.size() - 1)) continue;
    if (axis.collapsed.at(end)) {
      ends.at(end) = metric.is_sphere() ? 180.0 * end - 90 : 0;
    } else if (on_nodes) {
      ends.at(end) = place;
    }
  }
  Moments sums;
  double volume = 0;
  for (const auto& [at, share] :
       {std::pair(ends[0], 1), std::pair((ends[0] + ends[1]) / 2, 4), std::pair(ends[1], 1)}) {
    const double weight = share * metric.volume(at);
    volume += weight;
    sums.mean += weight * (at - place);
    sums.mean_square += weight * (at - place) * (at - place);
  }
  return {sums.mean / volume, sums.mean_square / volume};
}

/// The mean over the cell of point i of the parabola through the three points from `first` on, less
/// its value at i. This returns the weight of point j in that.
double excess_weight(const GridLines::Line& line, const Moments& cell, Index i, Index first,
                     Index j) {
  const double a = line.place(first + (j - first + 1) % 3) - line.place(i);
  const double b = line.place(first + (j - first + 2) % 3) - line.place(i);
  const double own = line.place(j) - line.place(i);
  return (cell.mean_square - (a + b) * cell.mean) / ((own - a) * (own - b));
}

/// The weight of each value in the sum of those excesses along one axis.
Slab weights_along(const GridLines& lines, const ResolvedGeometry& geometry, int a,
                   const Slab& volumes) {
  const Axis& axis = geometry.grid.axes[a];
  const GridLines::Line& line = lines.lines()[a];
  const bool is_even = line.is_uniform && !geometry.grid.is_curved_along(a);
  // A value is in the parabolas of the cells up to this far from it.
  constexpr Index reach = 2;
  std::vector<Moments> cells;
  for (Index i = -reach; i < axis.size() + reach; ++i)
    cells.push_back(moments_of_cell(line, geometry, a, i));
  // A repeated end shares its volume and its weight with the first point.
  const auto copies = [&](Index i) { return axis.repeated_end && i % line.size() == 0 ? 2 : 1; };
  return lines.along(volumes, a, [&](const double* volume, Index j) {
    const auto count_from = [&](Index k) {
      return volume[k] > 0 && volume[k + 1] > 0 && volume[k + 2] > 0;
    };
    double sum = 0;
    // Far from any side, the weights of equal cells cancel.
    if (is_even && count_from(-3) && count_from(1)) return sum;
    for (Index k = -reach; k <= reach; ++k) {
      const Index first = count_from(k - 1) ? k - 1 : count_from(k) ? k : k - 2;
      if (!count_from(first) || first > 0 || first < -2) continue;
      sum += copies(j + k) * volume[k] *
             excess_weight(line, cells[j + k + reach], j + k, j + first, j);
    }
    return sum / copies(j);
  });
}

}  // namespace

TotalError::TotalError(const Geometry& geometry) : volumes_(geometry.volumes()) {
  if (geometry.domain() == nullptr) {
    mesh_filter_ = make_noise_filter(geometry);
    const ResolvedGeometry& resolved = geometry.resolved();
    constexpr double fewest_across = 11;
    is_coarse_mesh_ =
        static_cast<double>(count(volumes_.shape())) < std::pow(fewest_across, resolved.dimension);
    if (!resolved.metric().is_axisymmetric() || resolved.grid.location == Location::nodes) return;
    for (Index p = 0; p < volumes_.size(); ++p)
      radii_.push_back(
          resolved.in_space(geometry.position(p)).at(resolved.metric().curved_direction));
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
/// cell. Uneven cells make a part of that random. The first smoothing only removes noise,
/// except on a coarse mesh, where it erases the pattern and so counts too, twice over.
QuadratureError TotalError::on_mesh(Slab density) const {
  constexpr double share_of_change = 1.0 / 12;
  constexpr double deviations = 3;
  const std::vector<double> given(density.values().begin(), density.values().end());
  mesh_filter_->smooth(density);
  double erased = 0;
  for (Index p = 0; is_coarse_mesh_ && p < density.size(); ++p) {
    const double change = volumes_.values()[p] * std::abs(density.values()[p] - given[p]);
    erased += std::isnan(change) ? 0 : 2 * share_of_change * change;
  }
  for (std::size_t p = 0; p < radii_.size(); ++p) density.values()[p] *= radii_[p];
  Slab smoother(density.comm(), density.shape());
  smoother.assign(density);
  mesh_filter_->smooth(smoother);
  std::array<double, 3> sums{0, 0, erased};
  for (Index p = 0; p < density.size(); ++p) {
    const double size = volumes_.values()[p] / (radii_.empty() ? 1 : radii_[p]);
    const double error = share_of_change * size * (smoother.values()[p] - density.values()[p]);
    if (!std::isnan(error)) sums = {sums[0] + error, sums[1] + error * error, erased};
  }
  density.comm().sum_each(sums);
  return {.with_sign = sums[0], .bound = deviations * std::sqrt(sums[1]) + sums[2]};
}

}  // namespace divfree
