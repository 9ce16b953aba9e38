#pragma once

#include <optional>
#include <span>
#include <vector>

#include "divfree/geometry/geometry.hpp"

// How far printing or storing may have moved the places, in space and time, that values belong to.
// Round numbers such as 0, 0.25 and 0.5 look as if they were printed, but are taken to be exact.

namespace divfree {

/// The most that any of these rising times may be off.
[[nodiscard]] double time_rounding(std::span<const double> times);

/// The equal steps that rounding could have turned into these times, unless they have equal steps.
[[nodiscard]] std::optional<std::vector<double>> unrounded_times(std::span<const double> times);

/// The most that a coordinate along each of x, y and z may be off. The geometry must still have its
/// mesh. Does not communicate.
[[nodiscard]] Point find_coordinate_rounding(const Geometry& geometry);

}  // namespace divfree
