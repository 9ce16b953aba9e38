#pragma once

#include <optional>
#include <string_view>

#include "divfree/enforce/orbits/polar_fit.hpp"
#include "divfree/enforce/orbits/polar_plane.hpp"

// Trajectories about a centre of force at the origin, with m r × v = L₀ at every time.

namespace divfree {

enum class Keep {
  radius,   ///< r(t) stays, and φ = φ₀ + ∫ L₀ / (m r²) dt.
  path,     ///< r(φ) stays, and is travelled so that t = t₀ + ∫ m r² / L₀ dφ.
  nearest,  ///< The positions move least. Radii alone need not move, so for them it is `radius`.
};
inline constexpr std::array<std::string_view, 3> keep_names{"radius", "path", "nearest"};

struct PolarSettings {
  Keep keep = Keep::nearest;
  double mass = 1;
  /// Along the plane's normal. Positions can do without it.
  std::optional<double> angular_momentum;
  /// By default it is fitted for the nearest orbit. Else that of the first position, or 0 for
  /// radii.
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
  /// The steps across which the angle is not integrated, but taken from the positions.
  Gaps gaps;
  /// The largest angle between successive times, gaps aside.
  double largest_turn = 0;
  /// What gave the nearest orbit to some positions, and gives its derivatives.
  std::optional<OrbitFit> fit;
};

/// An orbit in the x-y plane. Here and below, the result is at the same times.
/// @throws Error unless there are two or more rising times and as many positive radii, or if
/// they do not tell the turn across a gap in time.
[[nodiscard]] Orbit orbit_from_radii(std::span<const double> times, std::span<const double> radii,
                                     const PolarSettings& settings);

/// In 2-D the third components are 0. In 3-D the orbit lies in the plane that fits the positions.
/// @throws Error also if no orbit with L₀ lies near the positions, or if a path to be kept is
/// radial, turns back, has a gap, or is far too short for L₀.
[[nodiscard]] Orbit orbit_from_positions(std::span<const double> times,
                                         std::span<const Point> positions, int dimension,
                                         const PolarSettings& settings);

}  // namespace divfree
