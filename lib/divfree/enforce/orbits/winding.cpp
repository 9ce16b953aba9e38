#include "divfree/enforce/orbits/winding.hpp"

#include <complex>
#include <numbers>

#include "divfree/enforce/orbits/local_polynomial.hpp"

namespace divfree {
namespace {

constexpr double whole_turn = 2 * std::numbers::pi;
/// A distance is more than noise if it is this many times the typical scatter.
constexpr double significant = 5;

using Points = std::vector<std::complex<double>>;

/// The median distance of a point from where its two neighbours would put it.
double scatter(std::span<const double> times, const Points& points) {
  std::vector<double> distances;
  for (std::size_t i = 1; i + 1 < points.size(); ++i) {
    const double share = (times[i] - times[i - 1]) / (times[i + 1] - times[i - 1]);
    distances.push_back(std::abs(points[i] - (1 - share) * points[i - 1] - share * points[i + 1]));
  }
  return distances.empty() ? 0 : median(distances);
}

/// Whether a point is further from both of its neighbours than they are from each other.
bool is_stray(const Points& points, std::size_t i, double noise) {
  if (i + 1 == points.size()) return false;
  return std::min(std::abs(points[i] - points[i - 1]), std::abs(points[i] - points[i + 1])) >
         std::max(std::abs(points[i + 1] - points[i - 1]), noise);
}

}  // namespace

std::vector<double> recount_turns(std::span<const double> times, std::span<const double> radii,
                                  std::span<const double> angles, double sense, double rate) {
  Points points;
  for (std::size_t i = 0; i < times.size(); ++i) points.push_back(std::polar(radii[i], angles[i]));
  const double noise = significant * scatter(times, points);
  std::vector<double> result(angles.begin(), angles.end());
  const auto move_near = [&](std::size_t i, double angle) {
    result[i] = angles[i] + whole_turn * std::round((angle - angles[i]) / whole_turn);
  };

  std::size_t trusted = 0;   // The last point whose angle is beyond doubt.
  double expected_turn = 0;  // How far the orbit should have turned since that point.
  for (std::size_t i = 1; i < times.size(); ++i) {
    if (is_stray(points, i, noise)) continue;
    expected_turn += rate * (times[i] - times[i - 1]) / (radii[i] * radii[i]);
    if (radii[i] < noise && i + 1 < times.size()) continue;
    move_near(i, result[trusted]);
    // The motion never turns back, so a step that clearly does has gone the long way round.
    const double back = sense * (result[trusted] - result[i]);
    if (back * std::min(radii[trusted], radii[i]) > noise ||
        (back > 0 && expected_turn > whole_turn / 4))
      move_near(i, result[i] + sense * whole_turn);
    for (std::size_t k = trusted + 1; k < i; ++k) {
      const double share = (times[k] - times[trusted]) / (times[i] - times[trusted]);
      move_near(k, std::lerp(result[trusted], result[i], share));
    }
    trusted = i;
    expected_turn = 0;
  }
  return result;
}

}  // namespace divfree
