#pragma once

// Internal: the other files that hold a dataset's values.

#include "divfree/io/hdf5/library.hpp"

namespace divfree::h5 {

/// The files other than `input` that HDF5 reads for a dataset: through external links, or as
/// virtual parts or external storage. A virtual dataset may also have `input` itself as a part.
/// @throws Error if one is missing, or is not one that `input` may lead to.
[[nodiscard]] std::vector<std::filesystem::path> readable_parts(hid_t dataset,
                                                                const std::filesystem::path& input,
                                                                const std::string& path);

/// The files that a file's links and datasets lead to, wherever they are.
[[nodiscard]] std::vector<std::filesystem::path> linked_files(const std::filesystem::path& file);

}  // namespace divfree::h5
