#pragma once

#include "divfree/geometry/geometry.hpp"
#include "divfree/io/field_spec.hpp"

// `--bc mask=fixed` prescribes the outermost values inside a mask. To a flux, that edge is open.

namespace divfree {

/// Whether values are prescribed on the sides of the box too.
[[nodiscard]] bool has_fixed_side(const Grid& grid);

/// 1 at the points that count and have a neighbour outside the mask, and otherwise 0. Collective.
[[nodiscard]] Slab mask_edge(const Geometry& geometry);

}  // namespace divfree
