// A mesh on a uniform lattice has combinations of balances that vanish. Rounded coordinates would
// turn those into constraints, and so change a projection by percents.

#include <algorithm>
#include <cmath>

#include "divfree/geometry/resolve/steps.hpp"

namespace divfree::resolving {

void unround_lattice(std::vector<Point>& points) {
  const auto is_finite = [](const Point& p) { return std::isfinite(p[0] + p[1] + p[2]); };
  if (!std::ranges::all_of(points, is_finite)) return;
  for (std::size_t a = 0; a < 3; ++a) {
    NumberArray planes;
    std::vector<double>& x = planes.values;
    for (const Point& point : points) x.push_back(point.at(a));
    std::ranges::sort(x);
    x.erase(std::unique(x.begin(), x.end()), x.end());
    if (2 * x.size() > points.size()) return;
    const std::optional<std::vector<double>> line =
        x.size() > 2 ? unrounded_line(planes) : std::nullopt;
    if (!line) continue;
    double shift = 0;  // The largest, in steps.
    for (std::size_t i = 0; i < x.size(); ++i)
      shift = std::max(shift, std::abs((*line)[i] - x[i]) / (x[1] - x[0]));
    // Outside this range the nodes are exact already, or may be meant to be uneven.
    if (shift < 1e-12 || shift > 1e-3) continue;
    for (Point& point : points)
      point.at(a) = (*line)[std::ranges::lower_bound(x, point.at(a)) - x.begin()];
  }
}

}  // namespace divfree::resolving
