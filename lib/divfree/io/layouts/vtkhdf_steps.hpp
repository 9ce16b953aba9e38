#pragma once

// Internal: the time steps of an unstructured VTKHDF file, which each dataset holds end to end.

#include "divfree/io/layouts/node.hpp"
#include "divfree/io/mesh/number_stream.hpp"
#include "divfree/io/stored_field.hpp"

namespace divfree::layouts {

/// The number of steps that a point or cell array of such a file holds, and 1 for any other
/// dataset.
/// @throws Error unless the steps have one size, and are in order.
[[nodiscard]] Index joined_steps(const Node& dataset);

/// Gives such an array an axis of time, by splitting its first axis. HDF5's boxes follow suit.
void split_steps(StoredArray& array);

/// The values in one of so many equal blocks of a dataset's rows.
[[nodiscard]] NumberStream stream_block(const Node& dataset, Index block, Index blocks);

/// @throws Error if the points or cells under the group /VTKHDF differ between steps.
void require_static_mesh(const Node& top);

}  // namespace divfree::layouts
