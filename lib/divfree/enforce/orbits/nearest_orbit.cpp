#include "divfree/enforce/orbits/nearest_orbit.hpp"

#include <numbers>

#include "divfree/base/error.hpp"
#include "divfree/enforce/orbits/winding.hpp"
#include "divfree/geometry/vector3.hpp"

namespace divfree {
namespace {

using namespace vector3;
using Values = std::span<const double>;

/// The radii of the positions' projections. A position's distance from the plane adds the same to
/// its squared distance from every orbit in the plane, so the fit can ignore it.
std::vector<double> radii_in(const OrbitPlane& plane, Values times,
                             std::span<const Point> positions) {
  std::vector<double> radii;
  for (const Point& position : positions) {
    radii.push_back(std::hypot(inner(position, plane.first), inner(position, plane.second)));
    if (radii.back() > 0) continue;
    refuse("the position at t = {:.6g} lies on the orbit's axis, so it has no angle. Leave it out",
           times[radii.size() - 1]);
  }
  return radii;
}

/// The median of r² dφ/dt over chords of a twentieth of the points. Since it averages r² and not
/// its inverse, noise close to the centre does not upset it.
double typical_sweep_rate(Values times, Values radii, Values angles, const Gaps& gaps) {
  std::vector<double> sweeps{0};
  for (std::size_t i = 1; i < times.size(); ++i) {
    const double step = std::remainder(angles[i] - angles[i - 1], 2 * std::numbers::pi);
    sweeps.push_back(sweeps.back() + radii[i - 1] * radii[i] * step);
  }
  return typical_slope(close_gaps(times, gaps), close_gaps(sweeps, gaps));
}

/// Finds where the fit has lost the path. One stray point may have to move by half its radius or
/// more, but not several in a row.
std::optional<Index> first_lost_point(const OrbitFit& fit, Values radii) {
  constexpr Index most_in_a_row = 3;
  const double far = median({radii.begin(), radii.end()}) / 2;
  Index in_a_row = 0;
  for (Index i = 0; i < std::ssize(radii); ++i) {
    in_a_row = fit.distance(i) > std::max(far, radii[i] / 2) ? in_a_row + 1 : 0;
    if (in_a_row > most_in_a_row) return i - most_in_a_row;
  }
  return std::nullopt;
}

}  // namespace

OrbitFit fit_nearest_orbit(Values times, std::span<const Point> positions, const OrbitPlane& plane,
                           const Gaps& gaps, const PolarSettings& settings) {
  const std::vector<double> radii = radii_in(plane, times, positions);
  const std::vector<double> angles = plane.angles(positions);
  const double own_rate = typical_sweep_rate(times, radii, angles, gaps);
  const double rate =
      settings.angular_momentum ? *settings.angular_momentum / settings.mass : own_rate;
  // Noise about a radial path has no sense of turning, but a path that sweeps a radian has.
  if (std::abs(close_gaps(angles, gaps).back() - angles.front()) > 1 && own_rate != 0 &&
      !(rate / own_rate > 0)) {
    refuse(
        "an angular momentum of {:.6g} cannot follow this path, whose own is about {:.3g}. Give "
        "one of that sign, or use {}",
        settings.mass * rate, settings.mass * own_rate, Option{"keep", "radius"});
  }

  const auto fit_to = [&](const std::vector<double>& counted) {
    return OrbitFit::solve({.times = {times.begin(), times.end()},
                            .radii = radii,
                            .angles = counted,
                            .rate = rate,
                            .fits_rate = !settings.angular_momentum,
                            .first_angle = settings.phi0,
                            .gaps = gaps});
  };
  std::optional<OrbitFit> best = fit_to(angles);
  std::vector<double> recounted;
  for (const Range stretch : stretches(gaps, std::ssize(times))) {
    std::ranges::copy(
        recount_turns(within(times, stretch), within<double>(radii, stretch),
                      within<double>(angles, stretch), rate < 0 ? -1 : 1, std::abs(rate)),
        std::back_inserter(recounted));
  }
  if (recounted != angles) {
    std::optional<OrbitFit> other = fit_to(recounted);
    if (other && (!best || other->objective() < best->objective())) best = std::move(other);
  }

  const std::optional<Index> lost = best ? first_lost_point(*best, radii) : std::nullopt;
  if (best && !lost) return std::move(*best);
  if (settings.phi0 && std::cos(*settings.phi0 - angles[0]) < std::cos(0.5)) {
    refuse(
        "{0} is {1:.6g} and the positions start at the angle {2:.6g}, so no orbit near them starts "
        "there. Drop {0}, or use {3} to turn the whole orbit",
        Option{"phi0"}, *settings.phi0, angles[0], Option{"keep", "radius"});
  }
  refuse(
      "no orbit with {} lies close to these positions{}. Their own is about {:.3g}. Check the "
      "units, that the centre of force is the origin, and that the times resolve the closest "
      "approach, or use {}",
      settings.angular_momentum
          ? fmt::format("an angular momentum of {:.6g}", *settings.angular_momentum)
          : "a constant angular momentum",
      lost ? fmt::format(" at t = {:.6g}", times[*lost]) : "", settings.mass * own_rate,
      Option{"keep", "radius"});
}

}  // namespace divfree
