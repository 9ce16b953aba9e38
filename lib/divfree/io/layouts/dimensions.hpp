#pragma once

// Internal: the named dimensions of a dataset, and their coordinates.

#include "divfree/io/layouts/layout.hpp"

namespace divfree::layouts {

struct Dimension {
  char letter = 0;
  Node scale;        ///< The dimension scale that names the dimension.
  Node coordinates;  ///< False if the dimension has no coordinates.
};

[[nodiscard]] std::vector<Dimension> read_dimensions(const Source& source, const Node& dataset);
/// The dimension along a direction, or an empty one if the dataset has none.
[[nodiscard]] Dimension along(const Source& source, const Node& dataset, char letter);

}  // namespace divfree::layouts
