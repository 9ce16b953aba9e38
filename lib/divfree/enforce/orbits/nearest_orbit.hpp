#pragma once

#include "divfree/enforce/orbits/orbit.hpp"

namespace divfree {

/// Fits the nearest orbit to positions that have been checked, after projecting them into a plane.
/// Their whole turns can be counted in two ways (see `recount_turns`), and the better fit is kept.
/// @throws Error if no orbit with the given angular momentum lies close to them.
[[nodiscard]] OrbitFit fit_nearest_orbit(std::span<const double> times,
                                         std::span<const Point> positions, const OrbitPlane& plane,
                                         const Gaps& gaps, const PolarSettings& settings);

}  // namespace divfree
