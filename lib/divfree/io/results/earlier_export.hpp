#pragma once

#include <filesystem>
#include <vector>

namespace divfree {

/// Lists the files of an export that was written as `base`.pvd, with its frames in `folder`. The
/// frames come before the collections. Whatever else a user keeps there is not listed.
[[nodiscard]] std::vector<std::filesystem::path> find_earlier_export(
    const std::filesystem::path& base, const std::filesystem::path& folder);

}  // namespace divfree
