#include "divfree/enforce/orbits/orbit.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "divfree/base/error.hpp"
#include "divfree/enforce/orbits/local_polynomial.hpp"
#include "divfree/enforce/orbits/nearest_orbit.hpp"
#include "divfree/enforce/orbits/polar_path.hpp"
#include "divfree/enforce/orbits/unresolved_steps.hpp"
#include "divfree/geometry/vector3.hpp"

namespace divfree {

using namespace vector3;

namespace {

using Values = std::span<const double>;

void require_valid(Values times, Values radii, const PolarSettings& settings) {
  if (times.size() != radii.size())
    refuse("there are {} times for {} points. Give one for each", times.size(), radii.size());
  if (times.size() < 2) refuse("one time gives no velocity. Give at least two");
  if (!(settings.mass > 0)) refuse("the mass is {}. Give a positive one", settings.mass);
  for (std::size_t i = 0; i < times.size(); ++i) {
    if (!std::isfinite(times[i]) || (i > 0 && times[i] <= times[i - 1]))
      refuse("time {} is {}. Give finite times that strictly rise", i, times[i]);
    if (!(radii[i] > 0) || std::isinf(radii[i])) {
      refuse(
          "the radius at t = {:.6g} is {:.6g}, where the angle has no meaning. Give a trajectory "
          "with finite r > 0, measured from the centre of force",
          times[i], radii[i]);
    }
  }
}

std::vector<double> logarithms(Values values) {
  std::vector<double> result;
  for (const double value : values) result.push_back(std::log(value));
  return result;
}

/// Appends a point with the velocity ṙ e_r + L₀ / (m r) e_φ, so that m r × v = L₀ whatever the
/// errors of ṙ and φ.
void add_point(Orbit& orbit, double mass, double angle, double radius, double radial_speed) {
  const Point outward = orbit.plane.outward(angle);
  const Point velocity = radial_speed * outward +
                         orbit.angular_momentum / (mass * radius) * orbit.plane.forward(angle);
  if (!std::isfinite(length(velocity))) {
    refuse(
        "the motion overflows at r = {:.6g}. Check the units, and smooth radii that jump between "
        "close times",
        radius);
  }
  orbit.motion.positions.push_back(radius * outward);
  orbit.motion.velocities.push_back(velocity);
}

/// Returns ∫ dt / r² up to each point, from the start of its own stretch between gaps.
std::vector<double> integrate_stretches(Values times, Values radii, const Gaps& gaps) {
  std::vector<double> integral;
  for (const Range stretch : stretches(gaps, std::ssize(times))) {
    std::ranges::copy(
        running_integral(within(times, stretch), logarithms(within(radii, stretch)), -2),
        std::back_inserter(integral));
  }
  return integral;
}

/// After each gap the angle starts anew from the given one in `angles`. That is turned by as much
/// as φ₀ turns the first.
void keep_radius(Orbit& orbit, Values times, Values radii, Values angles, Values integral,
                 double mass) {
  const double rate = orbit.angular_momentum / mass;
  const std::vector<double> radial_speeds = slopes(times, radii, orbit.gaps);
  for (const auto [begin, end] : stretches(orbit.gaps, std::ssize(times))) {
    const double start = orbit.phi0 + (begin == 0 ? 0 : angles[begin] - angles[0]);
    for (Index i = begin; i < end; ++i) {
      add_point(orbit, mass, start + rate * integral[i], radii[i], radial_speeds[i]);
      if (i == begin) continue;
      orbit.largest_turn =
          std::max(orbit.largest_turn, std::abs(rate) * (integral[i] - integral[i - 1]));
    }
  }
}

/// Whether the integral of r^power across a gap gives its angle to 0.01 rad.
bool is_bridged(const Gap& gap, Values x, Values log_radii, double power) {
  return gap.turn * doubt_across(gap, x, log_radii, power) <= 0.01;
}

void require_whole_path(Values times, Values radii, Values angles, const Gaps& gaps) {
  const std::vector<double> log_radii = logarithms(radii);
  for (const Gap& gap : gaps) {
    if (!gap.is_wide() && is_bridged(gap, angles, log_radii, 2)) continue;
    refuse(
        "the path is unknown in the gap in time from t = {:.6g} to {:.6g}, so it cannot be kept. "
        "Use {}, or take each side alone{}",
        times[gap.end - 1], times[gap.end], Option{"keep", "nearest"},
        Option{"frames"}.if_offered(" with {}"));
  }
}

void keep_path(Orbit& orbit, Values times, Values radii, std::vector<double> angles,
               const PolarSettings& settings) {
  // Beyond this part of the duration, the result would be more the conic than the given path.
  constexpr double most_extrapolated = 0.1;
  const double sense = angles.back() < angles.front() ? -1 : 1;
  for (double& angle : angles) angle *= sense;
  for (std::size_t i = 1; i < angles.size(); ++i) {
    orbit.largest_turn = std::max(orbit.largest_turn, angles[i] - angles[i - 1]);
    if (angles[i] > angles[i - 1]) continue;
    refuse(
        "the path stops or turns back at t = {:.6g}, which no constant angular momentum allows. "
        "Use {}",
        times[i], Option{"keep", "radius"});
  }
  PolarPath path(std::move(angles), logarithms(radii));
  const double duration = times.back() - times.front();
  // The L that covers the path exactly depends on none of the times between the ends.
  const double covering = sense * settings.mass * path.sweep() / duration;
  orbit.angular_momentum = settings.angular_momentum.value_or(covering);
  if (!(orbit.angular_momentum / covering > 0)) {
    refuse(
        "an angular momentum of {:.6g} cannot follow this path, whose own is {:.6g}. Give one of "
        "that sign, or use {}",
        orbit.angular_momentum, covering, Option{"keep", "radius"});
  }
  const double rate = std::abs(orbit.angular_momentum) / settings.mass;
  if (const double beyond = 1 - covering / orbit.angular_momentum; beyond > 1e-13) {
    orbit.extrapolated = beyond;
    if (beyond > most_extrapolated || !path.extend_to(rate * duration)) {
      refuse(
          "with an angular momentum of {:.6g} the path ends after {:.3g}% of the time. Give one "
          "nearer to {:.12g}, which just covers it, or use {}",
          orbit.angular_momentum, 100 * (1 - beyond), covering, Option{"keep", "radius"});
    }
  }
  for (const double time : times) {
    const auto [angle, radius, slope] = path.at(rate * (time - times.front()));
    add_point(orbit, settings.mass, sense * angle, radius, slope * rate / (radius * radius));
  }
}

void keep_nearest(Orbit& orbit, Values times, std::span<const Point> positions, bool is_radial,
                  const PolarSettings& settings) {
  const auto is_opposite = [&](const Point& position) { return inner(position, positions[0]) < 0; };
  if (is_radial && std::ranges::any_of(positions, is_opposite))
    refuse("the path runs through the centre, where the angle has no meaning. Give one side of it");
  const OrbitFit& fit = orbit.fit.emplace(free_unresolved_steps(
      fit_nearest_orbit(times, positions, orbit.plane, orbit.gaps, settings)));
  orbit.unresolved_steps = std::ssize(fit.gaps()) - std::ssize(orbit.gaps);
  orbit.angular_momentum = settings.angular_momentum.value_or(
      is_radial && !settings.phi0 ? 0 : settings.mass * fit.rate());
  orbit.phi0 = settings.phi0.value_or(fit.angle(0));
  std::vector<double> radii;
  for (Index i = 0; i < std::ssize(times); ++i) radii.push_back(fit.radius(i));
  const std::vector<double> radial_speeds = slopes(times, radii, orbit.gaps);
  for (Index i = 0; i < std::ssize(times); ++i)
    add_point(orbit, settings.mass, fit.angle(i), radii[i], radial_speeds[i]);
  for (const auto [begin, end] : stretches(orbit.gaps, std::ssize(times))) {
    for (Index i = begin + 1; i < end; ++i)
      orbit.largest_turn = std::max(orbit.largest_turn, std::abs(fit.angle(i) - fit.angle(i - 1)));
  }
}

}  // namespace

Orbit orbit_from_radii(Values times, Values radii, const PolarSettings& settings) {
  require_valid(times, radii, settings);
  if (settings.keep == Keep::path)
    refuse("radii alone have no path to keep. Give {}", Option{"position"});
  if (!settings.angular_momentum)
    refuse("radii alone do not tell the angular momentum. Pass {}", Option{"angular-momentum"});
  Orbit orbit{.angular_momentum = *settings.angular_momentum, .phi0 = settings.phi0.value_or(0)};
  const std::vector<double> log_radii = logarithms(radii);
  for (const Gap& gap : find_gaps(times, radii, orbit.angular_momentum / settings.mass)) {
    if (is_bridged(gap, times, log_radii, -2)) continue;
    refuse(
        "the radii do not tell how far the orbit turns in the gap in time from t = {:.6g} to "
        "{:.6g}. Give {}, or take each side alone with{} its own {}",
        times[gap.end - 1], times[gap.end], Option{"position"},
        Option{"frames"}.if_offered(" {} and"), Option{"phi0"});
  }
  keep_radius(orbit, times, radii, {}, running_integral(times, log_radii, -2), settings.mass);
  return orbit;
}

Orbit orbit_from_positions(Values times, std::span<const Point> positions, int dimension,
                           const PolarSettings& settings) {
  std::vector<double> radii;
  for (const Point& position : positions) radii.push_back(length(position));
  require_valid(times, radii, settings);
  const bool radial = is_radial(positions, settings.precision);
  Orbit orbit{.gaps = find_gaps(times, positions)};
  if (dimension == 3) {
    orbit.plane = radial                           ? OrbitPlane::holding(positions[0])
                  : settings.keep == Keep::nearest ? OrbitPlane::nearest(positions, orbit.gaps)
                                                   : OrbitPlane::fit(positions, orbit.gaps);
  }
  const std::vector<double> angles = orbit.plane.angles(positions);
  orbit.phi0 = settings.phi0.value_or(angles[0]);

  if (settings.keep == Keep::path) {
    if (radial) {
      refuse(
          "the path is radial, so its angular momentum is 0 and says nothing of its timing. Use {}",
          Option{"keep", "radius"});
    }
    if (settings.phi0)
      refuse("{} would move the path that {} keeps. Drop one", Option{"phi0"},
             Option{"keep", "path"});
    require_whole_path(times, radii, angles, std::exchange(orbit.gaps, {}));
    keep_path(orbit, times, radii, angles, settings);
    return orbit;
  }
  if (radial && dimension == 3 && settings.angular_momentum.value_or(0) != 0) {
    refuse(
        "the path is radial, so it has no plane in which to turn. Give 2-D positions or {}, or "
        "drop {}",
        Option{"radius"}, Option{"angular-momentum"});
  }
  if (settings.keep == Keep::nearest) {
    keep_nearest(orbit, times, positions, radial, settings);
    return orbit;
  }
  const std::vector<double> integral = integrate_stretches(times, radii, orbit.gaps);
  orbit.angular_momentum = settings.angular_momentum.value_or(
      radial ? 0
             : settings.mass *
                   typical_slope(close_gaps(integral, orbit.gaps), close_gaps(angles, orbit.gaps)));
  keep_radius(orbit, times, radii, angles, integral, settings.mass);
  return orbit;
}

}  // namespace divfree
