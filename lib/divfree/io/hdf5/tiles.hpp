#pragma once

// These internal functions serve to copy a large dataset a few whole chunks at a time.

#include "divfree/io/hdf5/dataset.hpp"

namespace divfree::h5 {

/// The shape of a block of whole chunks that is worth a call of its own. It is not made longer
/// than `extents` call for.
[[nodiscard]] std::vector<Index> tile_shape(std::vector<Index> chunk,
                                            const std::vector<Index>& extents);

/// Cuts a box at every multiple of a shape, and returns the parts in the order of storage.
[[nodiscard]] std::vector<Box> cut_into_tiles(const Box& box, const std::vector<Index>& tile);

/// Creates an empty file that exists only in memory.
[[nodiscard]] Id create_in_memory(const StatusCheck& check);

}  // namespace divfree::h5
