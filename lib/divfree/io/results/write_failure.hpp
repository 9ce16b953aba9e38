#pragma once

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <string>
#include <string_view>

#include "divfree/base/error.hpp"

namespace divfree {

/// Reports that a write failed. `target` is the quoted name of a file, or the path of a dataset.
[[noreturn]] inline void fail_to_write(std::string_view target, std::string_view cause) {
  fail("cannot write {}: {}. Check the free space and the permissions", target, cause);
}

/// The same for a system call, which by default has left the cause in errno.
[[noreturn]] inline void fail_to_write(const std::filesystem::path& path, int error = errno) {
  fail_to_write("'" + path.string() + "'", std::strerror(error));
}

/// Refuses an output that cannot even be created.
[[noreturn]] inline void refuse_unwritable(const std::filesystem::path& path,
                                           const std::string& cause) {
  refuse("cannot write '{}': {}. Choose a folder that exists and that you may write to",
         path.string(), cause);
}

}  // namespace divfree
