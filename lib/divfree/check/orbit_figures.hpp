#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "divfree/enforce/orbits/orbit.hpp"

namespace divfree {

/// What a report says of one corrected trajectory. The figures that do not apply are 0: those of
/// the input need positions, and those of the energy need μ.
struct OrbitFigures {
  double angular_momentum = 0;
  double phi0 = 0;
  Point normal{};
  /// max |m r × v − L₀| / |L₀|, as vectors. If L₀ is 0, the divisor is max m |r| |v|. The input's
  /// velocities are those of local polynomials through its positions.
  double drift_before = 0;
  double drift_after = 0;
  /// max |E − Ē| / |Ē|, where E = v² / 2 − μ / r and Ē is its median. Near a parabola, where Ē
  /// vanishes, the divisor is a thousandth of the least μ / r.
  double energy_drift_before = 0;
  double energy_drift_after = 0;
  /// The largest distance that a position has moved, over the input's largest radius.
  double change = 0;
  /// The sine of the largest angle between a position of the input and the orbit's plane.
  double out_of_plane = 0;
  /// These four are as in the Orbit.
  double extrapolated = 0;
  double largest_turn = 0;
  Index gaps = 0;
  Index unresolved_steps = 0;
};

/// Measures an orbit from its positions and velocities alone. `original` has the positions that it
/// was made from, and is empty if those were radii. `mu` is G M of the central body.
/// @throws Error if `mu` is not positive.
[[nodiscard]] OrbitFigures measure_orbit(std::span<const double> times,
                                         std::span<const Point> original, const Orbit& orbit,
                                         double mass, std::optional<double> mu);

/// @throws Error unless G M, if it is given, is positive and finite.
void require_valid_mu(std::optional<double> mu);

/// The largest of each drift, change and count among some orbits. The constants of motion stay 0.
[[nodiscard]] OrbitFigures worst_of(std::span<const OrbitFigures> orbits);

/// What the user should know about orbits with these worst figures.
[[nodiscard]] std::vector<std::string> orbit_notes(const OrbitFigures& worst);

}  // namespace divfree
