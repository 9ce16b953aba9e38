#pragma once

// Internal: which files an input may lead to. An input can name any file that the user may read,
// and a result that took up its contents would hand them on.

#include <filesystem>
#include <string>

namespace divfree::h5 {

/// @throws Error, naming the object `path`, unless `file` lies unhidden in or below the folder of
///         `input`, or anywhere below $DIVFREE_LINK_ROOT.
void require_within_link_root(const std::filesystem::path& file, const std::filesystem::path& input,
                              const std::string& path);

}  // namespace divfree::h5
