#pragma once

// Internal: where the components of a vector sit, and which way its axes point.

#include "divfree/io/layouts/layout.hpp"

namespace divfree::layouts {

/// A component that has a dimension of its own along its axis sits on faces. This says on which,
/// and makes `coordinates` those of the cells. They and `letters` are in x, y, z order.
void find_faces(const Source& source, const std::string& letters, std::vector<Node>& coordinates,
                ReadOptions& said);

/// Depth grows downwards, while a vertical velocity points up unless it says otherwise. Returns -1
/// if a coordinate runs against the vector's component, and otherwise 1.
[[nodiscard]] double orientation(const Source& source, const Node& coordinate);

}  // namespace divfree::layouts
