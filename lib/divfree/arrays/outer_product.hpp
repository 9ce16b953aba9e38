#pragma once

#include "divfree/arrays/field.hpp"

namespace divfree {

/// The outer product of one vector for each axis but the first, as one plane of a Slab.
[[nodiscard]] std::vector<double> across_plane(const std::vector<std::vector<double>>& factors);

/// The outer product of one vector for each axis.
[[nodiscard]] Slab outer_product(const Comm& comm, const std::vector<std::vector<double>>& factors);

}  // namespace divfree
