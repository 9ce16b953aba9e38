#pragma once

// These internal functions read a dataset into one array. They check the memory first, since a tiny
// file can declare a huge dataset.

#include "divfree/io/hdf5/dataset.hpp"

namespace divfree::h5 {

/// @throws Error, with the estimate, unless a box of `path` and a few copies of it fit in memory.
void require_room(const Box& box, std::size_t bytes_per_value, const std::string& path);

/// Reads the stored values without applying scale_factor and add_offset.
/// @throws Error as `require_room` does.
[[nodiscard]] std::vector<double> read_whole(hid_t dataset, const StoredArray& array,
                                             const Box& box);

}  // namespace divfree::h5
