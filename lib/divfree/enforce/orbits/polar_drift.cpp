#include "divfree/enforce/orbits/polar_drift.hpp"

#include "divfree/enforce/orbits/polar_curve.hpp"
#include "divfree/geometry/vector3.hpp"

namespace divfree {

using namespace vector3;

Motion differentiate(std::span<const double> times, std::span<const Point> positions,
                     const Gaps& gaps) {
  Motion motion{{positions.begin(), positions.end()}, std::vector<Point>(positions.size())};
  std::vector<double> values(positions.size());
  for (std::size_t c = 0; c < 3; ++c) {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = positions[i][c];
    const std::vector<double> component_scales = slopes(times, values, gaps);
    for (std::size_t i = 0; i < values.size(); ++i) motion.velocities[i][c] = component_scales[i];
  }
  return motion;
}

double momentum_drift(const Motion& motion, double mass, const Point& target) {
  double error = 0;
  double possible = 0;
  for (std::size_t i = 0; i < motion.positions.size(); ++i) {
    const Point& r = motion.positions[i];
    const Point& v = motion.velocities[i];
    error = std::max(error, length(mass * cross(r, v) - target));
    possible = std::max(possible, mass * length(r) * length(v));
  }
  return error == 0 ? 0 : error / (length(target) > 0 ? length(target) : possible);
}

double energy_drift(const Motion& motion, double mu) {
  std::vector<double> energies;
  for (std::size_t i = 0; i < motion.positions.size(); ++i) {
    const Point& v = motion.velocities[i];
    energies.push_back(inner(v, v) / 2 - mu / length(motion.positions[i]));
  }
  const double typical = median(energies);
  const auto [lowest, highest] = std::ranges::minmax(energies);
  const double farthest = length(std::ranges::max(motion.positions, {}, length));
  return std::max(highest - typical, typical - lowest) /
         std::max(std::abs(typical), 1e-3 * mu / farthest);
}

double largest_change(std::span<const Point> before, std::span<const Point> after) {
  double change = 0;
  for (std::size_t i = 0; i < before.size(); ++i)
    change = std::max(change, length(after[i] - before[i]));
  return change / length(std::ranges::max(before, {}, length));
}

double out_of_plane(std::span<const Point> positions, const OrbitPlane& plane) {
  double sine = 0;
  for (const Point& r : positions)
    sine = std::max(sine, std::abs(inner(r, plane.normal)) / length(r));
  return sine;
}

}  // namespace divfree
