#include "divfree/check/mass/quadrature_error.hpp"

#include <cmath>
#include <vector>

#include "divfree/arrays/pointwise.hpp"
#include "divfree/check/line_bundle.hpp"

namespace divfree {
namespace {

/// Σ volume · value, without the values that are NaN. Collective.
double integral(const Slab& values, const Slab& volumes) {
  return sum_over(
      [](double value, double volume) { return std::isnan(value) ? 0 : volume * value; }, values,
      volumes);
}

/// The rise of the density from each point to the next along an axis, times the share of it that is
/// in doubt: `end_share` at the end of a line, and everywhere what rounding the coordinates does.
Slab doubtful_rises(const GridLines::Line& line, int axis, const Slab& density, double end_share,
                    double rounding) {
  std::vector<double> shares(line.size());
  for (Index i = 0; i < line.size(); ++i) shares[i] = rounding / (2 * line.gap_after(i));
  const auto work = [end_share, share = shares.data()](const LineBundle& bundle) {
    bundle.for_each_place(
        [=, u = bundle.values, rises = bundle.results, step = bundle.width](Index p, Index i) {
          const double behind = u[p - step];
          const double ahead = u[p + step];
          const double rise = std::abs((std::isnan(ahead) ? behind : ahead) - u[p]);
          rises[p] = rise * ((std::isnan(behind + ahead) ? end_share : 0) + share[i]);
        });
  };
  Slab result(density.comm(), density.shape());
  LineSweep().run(axis, density, result, false, [&](const ConstLines& from, const Lines& to, bool) {
    for_each_bundle(from, to, {line.size(), line.period > 0, line.is_uniform, 1}, work);
  });
  return result;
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
    const Slab at_ends = doubtful_rises(line, a, density, end_share, rounding.at(a));
    // A jump is placed only to within half a cell. Its differences sum to about its height, and
    // they also cover the terms of higher order. An even, periodic line has no such terms.
    Slab jumps = lines.difference(density, a, line.is_uniform && line.period > 0 ? 10 : 4);
    set_each(
        jumps, [](double value) { return 0.6 * std::abs(value); }, jumps);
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
