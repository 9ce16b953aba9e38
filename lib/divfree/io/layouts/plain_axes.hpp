#pragma once

// Internal: the axes of a field in a file that does not label them.

#include "divfree/io/layouts/layout.hpp"

namespace divfree::layouts {

/// A coordinate: a list of values, or an array of them as meshgrid makes.
struct Line {
  Node node;
  Index extent = 0;                    ///< This is 0 if it varies along several axes.
  std::optional<std::size_t> place{};  ///< In a meshgrid, the axis that it varies along.
};

[[nodiscard]] Line inspect_line(const Node& node);

/// Says the axes, and how sure they are, if the shapes of the field, the coordinates and the times
/// leave one reading, or several that the values of a vector can decide between.
void settle_axes(const Source& source, const std::vector<Line>& lines, const Line& time,
                 bool is_reversed, ReadOptions& said);

/// Does the same for a field on a list of so many points.
void settle_point_axes(const Source& source, Index points, const Line& time, ReadOptions& said);

}  // namespace divfree::layouts
