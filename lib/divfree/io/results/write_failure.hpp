#pragma once

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "divfree/base/error.hpp"

namespace divfree {

/// Reports the cause that the system left in errno.
[[noreturn]] inline void fail_to_write(const std::filesystem::path& path) {
  fail("cannot write '{}': {}. Check the free space", path.string(), std::strerror(errno));
}

[[noreturn]] inline void refuse_unwritable(const std::filesystem::path& path,
                                           const std::string& cause) {
  refuse("cannot write '{}': {}. Choose a folder that exists and that you may write to",
         path.string(), cause);
}

}  // namespace divfree
