#pragma once

#include <filesystem>

namespace divfree {

/// For a file that is not HDF5: names its format, and the command that converts it.
[[noreturn]] void refuse_foreign_format(const std::filesystem::path& path);

}  // namespace divfree
