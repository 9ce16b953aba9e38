#pragma once

#include <optional>
#include <string_view>

#include "divfree/enforce/orbits/orbit_fit.hpp"
#include "divfree/enforce/orbits/orbit_plane.hpp"

// Turns a trajectory about a centre of force at the origin into an orbit, which has m r × v = L₀ at
// every time.

namespace divfree {

/// What stays of the given trajectory.
enum class Keep {
  radius,   ///< r(t) stays, and φ = φ₀ + ∫ L₀ / (m r²) dt.
  path,     ///< r(φ) stays, and is travelled so that t = t₀ + ∫ m r² / L₀ dφ.
  nearest,  ///< The positions move least. Radii alone need not move, so for them it is `radius`.
};
inline constexpr std::array<std::string_view, 3> keep_names{"radius", "path", "nearest"};

struct PolarSettings {
  Keep keep = Keep::nearest;
  double mass = 1;
  /// L₀, along the normal of the orbit's plane. If it is not given, it is estimated from positions.
  std::optional<double> angular_momentum;
  /// The first angle. If it is not given, the nearest orbit fits it. Other orbits then start at the
  /// angle of the first position, or at 0 if they are made from radii.
  std::optional<double> phi0;
  /// The relative rounding of the positions, within which a path counts as radial.
  double precision = 0x1p-52;
};

struct Motion {
  std::vector<Point> positions, velocities;
};

struct Orbit {
  Motion motion;
  OrbitPlane plane;
  double angular_momentum = 0;
  double phi0 = 0;
  /// The fraction of the duration that lies beyond the end of a path that was kept.
  double extrapolated = 0;
  /// The gaps in time across which the angle is not integrated, but taken from the positions.
  Gaps gaps;
  /// How many further steps are treated so, because they do not resolve a close approach.
  Index unresolved_steps = 0;
  /// The largest angle that the orbit turns in one step that is not a gap in time.
  double largest_turn = 0;
  /// If this is the nearest orbit to some positions, the fit that found it and can differentiate
  /// it.
  std::optional<OrbitFit> fit;
};

/// Returns an orbit in the x-y plane, at the given times.
/// @throws Error unless there are two or more rising times and as many positive radii, or if
/// they do not tell the turn across a gap in time.
[[nodiscard]] Orbit orbit_from_radii(std::span<const double> times, std::span<const double> radii,
                                     const PolarSettings& settings);

/// Returns an orbit at the given times. In 2-D the third components are 0. In 3-D the orbit lies in
/// the plane that fits the positions.
/// @throws Error as above, and also if no orbit with L₀ lies near the positions, or if a path to be
/// kept is radial, turns back, has a gap, or is far too short for L₀.
[[nodiscard]] Orbit orbit_from_positions(std::span<const double> times,
                                         std::span<const Point> positions, int dimension,
                                         const PolarSettings& settings);

}  // namespace divfree
