// What a FluxMeter needs besides on a sphere, whose coordinates are angles.

#include <algorithm>
#include <cmath>
#include <functional>

#include "divfree/check/mass/flux_meter.hpp"
#include "divfree/geometry/sphere.hpp"
#include "divfree/operators/trace.hpp"

namespace divfree {
namespace {

/// Multiplies each row of latitude by its own factor.
void scale_rows(Slab& values, int up, const std::vector<double>& factors) {
  for (Index p = 0; p < values.size(); ++p)
    values.values()[p] *= factors[values.index_of(p).at(up)];
}

Slab filled_by_rows(const Comm& comm, const Shape& shape, int up, const std::vector<double>& rows) {
  Slab values(comm, shape);
  values.fill(1);
  scale_rows(values, up, rows);
  return values;
}

}  // namespace

void FluxMeter::use_true_lengths(const Grid& grid) {
  const Comm& comm = point_volumes_.comm();
  const int up = grid.curved_axis();
  const Axis& latitude = grid.axes[up];
  const double meridian = grid.metric.length(1, 0);
  // A row on a pole takes the middle of its band.
  std::vector<double> cosines;
  std::vector<double> tangents;
  for (Index i = 0; i < latitude.size(); ++i) {
    const auto edge = [&](Index k) { return std::clamp(latitude.edges()[k], -90.0, 90.0); };
    const double middle = (edge(i) + edge(i + 1)) / 2 * degree;
    cosines.push_back(std::cos(middle));
    tangents.push_back(std::tan(middle));
  }
  for (int c = 0; c < 2; ++c) {
    steps_[c] *= meridian;
    for (double& step : local_steps_[c].values()) step *= meridian;
  }
  scale_rows(local_steps_[1 - up], up, cosines);
  rows_.longest_side = meridian * std::min(rows_.longest_side, 180.0);

  const auto in_rows = [&](const std::vector<double>& rows) {
    return per_volume(
        one_sided_.divergence().integrate(filled_by_rows(comm, grid.shape(), up, rows)));
  };
  // The cap on a pole has no terms of its own, so it and its ring are left out of the estimates.
  std::vector<double> divisors = cosines;
  std::vector<double> away_from_caps = tangents;
  for (const int end : {0, 1}) {
    for (Index k = 0; k < 2 && is_pole_row(latitude, end); ++k) {
      const Index row = end == 0 ? k : latitude.size() - 1 - k;
      divisors[row] = INFINITY;
      away_from_caps[row] = NAN;
    }
  }
  Sphere sphere{.north = up,
                .meridian = meridian,
                .row_cosines = in_rows(cosines),
                .row_tangents = in_rows(away_from_caps),
                .tangents = tangents};
  sphere.value_cosines = one_sided_.interpolate(filled_by_rows(comm, grid.shape(), up, divisors));
  sphere_.emplace(std::move(sphere));
}

/// Each term grows like 1 / cos φ towards a pole, where the two cancel. The differences resolve a
/// flow as long as they resolve the terms without that factor.
Field FluxMeter::slopes_of_term(const Slab& term) const {
  Slab means = per_volume(term);
  if (!sphere_) return slopes(means, 1);
  std::ranges::transform(means.values(), sphere_->row_cosines.values(), means.values().begin(),
                         std::multiplies());
  Field result = slopes(means, 1);
  for_each_place(result, [&](std::size_t c, Index p) {
    result[c].values()[p] /= sphere_->value_cosines[c].values()[p];
  });
  return result;
}

/// A band's value is not its mean. Summed over the bands, that leaves h² ∫ ρ′ tan φ / 24, of which
/// this returns twice the size.
double FluxMeter::quadrature_error_of_bands(const Slab& density) const {
  const int up = sphere_->north;
  const GridLines::Line& line = scalar_lines_->lines()[up];
  const Slab errors = scalar_lines_->along(counted(density), up, [&](const double* u, Index i) {
    const double error = line.gap_after(i) * degree * sphere_->tangents[i] * (u[1] - u[-1]) / 24;
    return std::isnan(error) ? 0 : error;
  });
  return std::abs(dot(errors, point_volumes_));
}

}  // namespace divfree
