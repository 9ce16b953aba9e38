#pragma once

// This internal header moves a result's values from its scratch file into its compressed datasets.

#include <filesystem>
#include <vector>

#include "divfree/base/comm.hpp"
#include "divfree/io/stored_field.hpp"

namespace divfree {

/// Copies datasets from `scratch` into those of the same paths in `result`, which must exist and
/// have their filters. Messages call the result by each array's `file`. Collective.
///
/// The size of a compressed chunk is not known beforehand, so ranks cannot write such chunks side
/// by side. They take turns at compressing them instead, which is nearly all of the work, and rank
/// 0 puts the finished chunks into the file.
void compress_into(const Comm& comm, const std::filesystem::path& scratch,
                   const std::filesystem::path& result, const std::vector<StoredArray>& arrays);

}  // namespace divfree
