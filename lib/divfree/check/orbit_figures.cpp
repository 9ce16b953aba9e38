#include "divfree/check/orbit_figures.hpp"

#include <algorithm>
#include <cmath>

#include "divfree/base/error.hpp"
#include "divfree/enforce/orbits/local_polynomial.hpp"
#include "divfree/geometry/vector3.hpp"

namespace divfree {
namespace {

using namespace vector3;

/// The positions, with the velocities of local polynomials through them.
Motion differentiate(std::span<const double> times, std::span<const Point> positions,
                     const Gaps& gaps) {
  Motion motion{{positions.begin(), positions.end()}, std::vector<Point>(positions.size())};
  std::vector<double> values(positions.size());
  for (std::size_t c = 0; c < 3; ++c) {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = positions[i][c];
    const std::vector<double> speeds = slopes(times, values, gaps);
    for (std::size_t i = 0; i < values.size(); ++i) motion.velocities[i][c] = speeds[i];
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

}  // namespace

void require_valid_mu(std::optional<double> mu) {
  if (mu && !(*mu > 0 && std::isfinite(*mu)))
    refuse("{} is {}. Give the positive G M of the central body", Option{"mu"}, *mu);
}

OrbitFigures measure_orbit(std::span<const double> times, std::span<const Point> original,
                           const Orbit& orbit, double mass, std::optional<double> mu) {
  require_valid_mu(mu);
  const Point target = orbit.angular_momentum * orbit.plane.normal;
  OrbitFigures figures{.angular_momentum = orbit.angular_momentum,
                       .phi0 = orbit.phi0,
                       .normal = orbit.plane.normal,
                       .drift_after = momentum_drift(orbit.motion, mass, target),
                       .extrapolated = orbit.extrapolated,
                       .largest_turn = orbit.largest_turn,
                       .gaps = std::ssize(orbit.gaps),
                       .unresolved_steps = orbit.unresolved_steps};
  if (mu) figures.energy_drift_after = energy_drift(orbit.motion, *mu);
  if (original.empty()) return figures;
  const Motion before = differentiate(times, original, orbit.gaps);
  figures.drift_before = momentum_drift(before, mass, target);
  if (mu) figures.energy_drift_before = energy_drift(before, *mu);
  figures.change = largest_change(original, orbit.motion.positions);
  figures.out_of_plane = out_of_plane(original, orbit.plane);
  return figures;
}

OrbitFigures worst_of(std::span<const OrbitFigures> orbits) {
  using F = OrbitFigures;
  OrbitFigures worst;
  for (const OrbitFigures& orbit : orbits) {
    for (const auto figure :
         {&F::drift_before, &F::drift_after, &F::energy_drift_before, &F::energy_drift_after,
          &F::change, &F::out_of_plane, &F::extrapolated, &F::largest_turn})
      worst.*figure = std::max(worst.*figure, orbit.*figure);
    worst.gaps = std::max(worst.gaps, orbit.gaps);
    worst.unresolved_steps = std::max(worst.unresolved_steps, orbit.unresolved_steps);
  }
  return worst;
}

std::vector<std::string> orbit_notes(const OrbitFigures& worst) {
  // At about six steps a revolution, polynomials through the points begin to miss the motion.
  constexpr double largest_resolved_turn = 1;
  // The drift of a result is a few roundings, unless r × v is a small difference of large terms.
  constexpr double rounding_drift = 1e-13;
  std::vector<std::string> notes;
  if (worst.extrapolated > 0) {
    notes.push_back(fmt::format(
        "the path ends early for this L0, so up to {:.3g}% of the time is spent on a conic fitted "
        "to its end",
        100 * worst.extrapolated));
  }
  if (worst.gaps > 0) {
    notes.push_back(fmt::format(
        "the times have gaps that do not resolve the motion, up to {} in a sample. The angle is "
        "not integrated across them: each stretch takes its phase from its own positions",
        worst.gaps));
  }
  if (worst.unresolved_steps > 0) {
    notes.push_back(
        fmt::format("the times do not resolve the closest approach, in up to {} steps of a sample. "
                    "The angle is "
                    "not integrated over those, so the positions there keep more of their error, "
                    "and the radial "
                    "velocity is rough. Sample more finely there",
                    worst.unresolved_steps));
  }
  if (worst.largest_turn > largest_resolved_turn) {
    notes.push_back(fmt::format(
        "one step turns by {:.3g} rad, so the angle may be inaccurate. Check the units of time and "
        "L0, or sample more finely",
        worst.largest_turn));
  }
  if (worst.drift_after > rounding_drift)
    notes.emplace_back("the motion is so nearly radial that rounding shows in r x v");
  return notes;
}

}  // namespace divfree
