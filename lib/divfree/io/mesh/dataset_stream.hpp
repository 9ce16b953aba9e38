#pragma once

#include "divfree/io/hdf5/dataset.hpp"
#include "divfree/io/mesh/number_stream.hpp"

namespace divfree {

/// For `stream_dataset`, if next to none of the values will be kept.
inline constexpr int countless_parts = 1 << 30;

/// The values in some rows of a dataset, with scale_factor and add_offset applied. Rows past its
/// end are left out. The caller will keep at most one of `parts` equal shares of them.
/// @throws Error if even that would not fit in memory, since a tiny file can declare any shape.
[[nodiscard]] NumberStream stream_dataset(h5::Id dataset, const StoredArray& array, Range rows,
                                          int parts);

}  // namespace divfree
