#pragma once

// Internal: reading into one array, whose size a tiny file is free to declare.

#include "divfree/io/hdf5/dataset.hpp"

namespace divfree::h5 {

/// @throws Error, with the estimate, unless a box of `path` and a few copies of it fit in memory.
void require_room(const Box& box, std::size_t bytes_per_value, const std::string& path);

/// Stored values as they are, still packed.
/// @throws Error as `require_room` does.
[[nodiscard]] std::vector<double> read_whole(hid_t dataset, const StoredArray& array,
                                             const Box& box);

}  // namespace divfree::h5
