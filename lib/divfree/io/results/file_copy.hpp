#pragma once

#include <filesystem>
#include <vector>

#include "divfree/base/index.hpp"

namespace divfree {

/// Copies a file's bytes into an existing file, except for some ranges, which are left zero. The
/// copy keeps only the permissions that both files have, but its owner may always write.
void copy_all_but(std::vector<Range> gaps, const std::filesystem::path& input,
                  const std::filesystem::path& copy);

/// Allocates all of a file, to find a full disk before the work is done and not after.
void reserve_space(const std::filesystem::path& path);

/// Returns once a file's contents, or those of the files in a folder, would survive a loss of
/// power.
void sync_to_disk(const std::filesystem::path& path);

}  // namespace divfree
