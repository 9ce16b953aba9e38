#include "divfree/check/mass/quadrature_error.hpp"

#include <cmath>

namespace divfree {
namespace {

/// Σ volume · value, without the values that are NaN. Collective.
double integral(const Slab& values, const Slab& volumes) {
  double sum = 0;
  for (Index p = 0; p < values.size(); ++p) {
    if (!std::isnan(values.values()[p])) sum += volumes.values()[p] * values.values()[p];
  }
  return values.comm().sum(sum);
}

}  // namespace

/// Along a line, the trapezoid rule is off by Σ h³ρ″ / 12. Summing by parts leaves h²ρ′ / 12 at
/// each end, and (h²)′ρ′ / 12 between them. The midpoint rule is off by half as much.
QuadratureError grid_quadrature_error(const GridLines& lines, Location location,
                                      const Slab& density, const Slab& volumes,
                                      const Point& rounding) {
  // This has a margin of two, and allows for the half volume of a node on a side.
  const double end_share = location == Location::nodes ? 1.0 / 3 : 1.0 / 6;
  QuadratureError error;
  for (int a = 0; a < std::ssize(lines.lines()); ++a) {
    const GridLines::Line& line = lines.lines()[a];
    const Slab at_ends = lines.along(density, a, [&](const double* u, Index i) {
      const bool is_end = std::isnan(u[-1] + u[1]);
      const double rise = std::abs(u[std::isnan(u[1]) ? -1 : 1] - u[0]);
      return rise * ((is_end ? end_share : 0) + rounding.at(a) / (2 * line.gap_after(i)));
    });
    // A jump is placed only to within half a cell. Its differences sum to about its height, and
    // they also cover the terms of higher order. An even, periodic line has no such terms.
    Slab jumps = lines.difference(density, a, line.is_uniform && line.period > 0 ? 10 : 4);
    for (double& value : jumps.values()) value = 0.6 * std::abs(value);
    error.bound += integral(at_ends, volumes) + integral(jumps, volumes);
    if (line.is_uniform) continue;
    const Slab between = lines.along(density, a, [&](const double* u, Index i) {
      const double before = line.gap_after(i - 1);
      const double after = line.gap_after(i);
      return (after - before) / (after + before) * (u[1] - u[-1]) / 6;
    });
    error.with_sign += integral(between, volumes);
  }
  return error;
}

}  // namespace divfree
