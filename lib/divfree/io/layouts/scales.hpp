#pragma once

// Internal: what a dimension scale stands for.

#include "divfree/io/layouts/node.hpp"

namespace divfree::layouts {

/// netCDF stores a dimension that has no variable as a scale of zeros.
[[nodiscard]] bool is_placeholder(const Node& scale);
/// Says which of x, y, z, t, n and c a scale is, by its name and its CF attributes. Returns 0 if
/// those do not tell.
[[nodiscard]] char letter_of(const Node& scale);

/// Coordinates in space may differ by half a step, as those of a staggered grid do.
inline constexpr double staggered_steps = 0.9;
/// @throws Error if two scales of one length differ anywhere by more than so many of their steps.
void require_same_points(const Node& own, const Node& other, double steps);

}  // namespace divfree::layouts
