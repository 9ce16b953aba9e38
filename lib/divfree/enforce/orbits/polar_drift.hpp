#pragma once

#include "divfree/enforce/orbits/polar.hpp"

// Measures of a motion, from its positions and velocities alone.

namespace divfree {

/// The positions, with the velocities of local polynomials through them.
[[nodiscard]] Motion differentiate(std::span<const double> times, std::span<const Point> positions,
                                   const Gaps& gaps);

/// max |m r × v − L₀| / |L₀|, as vectors. If L₀ is 0, the divisor is max m |r| |v|.
[[nodiscard]] double momentum_drift(const Motion& motion, double mass, const Point& target);

/// max |E − Ē| / |Ē|, where E = v² / 2 − μ / r and Ē is its median. Near a parabola, where Ē
/// vanishes, the divisor is a thousandth of the least μ / r.
[[nodiscard]] double energy_drift(const Motion& motion, double mu);

/// The largest distance between corresponding points, over the largest radius before.
[[nodiscard]] double largest_change(std::span<const Point> before, std::span<const Point> after);

/// The sine of the largest angle between a position and the plane.
[[nodiscard]] double out_of_plane(std::span<const Point> positions, const OrbitPlane& plane);

}  // namespace divfree
