#pragma once

// Internal: what a dimension scale stands for.

#include "divfree/io/layouts/node.hpp"

namespace divfree::layouts {

/// netCDF stores a dimension that has no variable as a scale of zeros.
[[nodiscard]] bool is_placeholder(const Node& scale);
/// x, y, z, t, n or c, by its name and its CF attributes; 0 if they do not say.
[[nodiscard]] char letter_of(const Node& scale);

}  // namespace divfree::layouts
