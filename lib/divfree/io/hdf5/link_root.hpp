#pragma once

// This internal function limits the files that an input may link to. A link can name any file that
// the user may read, and a result that copied its contents would disclose them to whoever gets the
// result.

#include <filesystem>
#include <string>

namespace divfree::h5 {

/// @throws Error, naming the object `path`, unless `file` lies in or below the folder of `input`
///         and is not hidden, or lies anywhere below $DIVFREE_LINK_ROOT.
void require_within_link_root(const std::filesystem::path& file, const std::filesystem::path& input,
                              const std::string& path);

}  // namespace divfree::h5
