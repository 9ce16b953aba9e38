#pragma once

#include "divfree/enforce/orbits/polar.hpp"

namespace divfree {

/// Fits the nearest orbit to valid positions, projected into a plane. Their turns may be counted in
/// two ways, and the better fit counts.
/// @throws Error if no orbit with the given angular momentum lies close to them.
[[nodiscard]] OrbitFit fit_nearest_orbit(std::span<const double> times,
                                         std::span<const Point> positions, const OrbitPlane& plane,
                                         const Gaps& gaps, const PolarSettings& settings);

}  // namespace divfree
