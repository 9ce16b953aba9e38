#pragma once

// Internal: what a dimension scale stands for.

#include "divfree/io/layouts/node.hpp"

namespace divfree::layouts {

/// netCDF stores a dimension that has no variable as a scale of zeros.
[[nodiscard]] bool is_placeholder(const Node& scale);
/// Says which of x, y, z, t, n and c a scale is, by its name and its CF attributes. Returns 0 if
/// those do not tell.
[[nodiscard]] char letter_of(const Node& scale);

}  // namespace divfree::layouts
