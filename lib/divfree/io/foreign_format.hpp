#pragma once

#include <filesystem>

namespace divfree {

/// Refuses a file that is not HDF5 by the name of its format, with the command that converts it.
[[noreturn]] void refuse_foreign_format(const std::filesystem::path& path);

}  // namespace divfree
