#pragma once

// These internal functions find a dataset's parts, which are the other files that hold its values.

#include "divfree/io/hdf5/library.hpp"

namespace divfree::h5 {

/// Returns the files other than `input` that HDF5 reads for a dataset: through external links, or
/// as virtual parts or external storage. A virtual dataset may also have `input` itself as a part.
/// @throws Error if a part is missing, or if require_within_link_root does not allow it.
[[nodiscard]] std::vector<std::filesystem::path> readable_parts(hid_t dataset,
                                                                const std::filesystem::path& input,
                                                                const std::string& path);

/// Returns the files that a file's links and datasets lead to, without limiting where they lie.
[[nodiscard]] std::vector<std::filesystem::path> linked_files(const std::filesystem::path& file);

}  // namespace divfree::h5
