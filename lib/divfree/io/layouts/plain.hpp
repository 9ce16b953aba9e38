#pragma once

// Internal: files that follow no convention but the usual names.

#include "divfree/io/layouts/layout.hpp"

namespace divfree::layouts {

/// The datasets that may describe the field: beside it, in a group for the grid, or at the root.
[[nodiscard]] std::vector<Node> surroundings(const Source& source);

/// Finds the field by its usual names: at the root, in one group, or in a series of groups.
[[nodiscard]] std::string find_plain_field(const Source& source);

/// Finds coordinates and times by their names, and guesses the axes unless `axes` or the user gives
/// them. With `is_reversed`, the writer's first axis is stored last.
void describe_plain(const Source& source, ReadOptions& said, const std::string& axes = {},
                    bool is_reversed = false);

/// Takes a dataset called mask for the mask, which the survey then tests against the field. For a
/// dataset called solid, obstacle or sdf, it asks the user what that marks.
void find_mask(const Source& source, ReadOptions& said);

/// The NAME of the time of a field that has only one; empty if there is none.
[[nodiscard]] std::string find_lone_time(const Source& source);

}  // namespace divfree::layouts
