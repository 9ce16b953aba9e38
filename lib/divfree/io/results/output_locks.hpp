#pragma once

#include <filesystem>
#include <map>
#include <vector>

#include <unistd.h>

#include "divfree/base/handle.hpp"

namespace divfree {

/// Keeps other processes away from any number of outputs. The locks end with the process, however
/// that ends.
///
/// Each output has a locked file beside it. These are hard links to one file where the file system
/// allows, since each open file takes one of the thousand descriptors that a process may have.
class OutputLocks {
public:
  OutputLocks() = default;
  OutputLocks(const OutputLocks&) = delete;
  OutputLocks& operator=(const OutputLocks&) = delete;
  ~OutputLocks() { release(); }

  [[nodiscard]] static std::filesystem::path lock_of(const std::filesystem::path& output);

  /// @throws Error if another process has the output, or its folder is unwritable.
  void acquire(const std::filesystem::path& output);
  /// Whether an acquired lock has since been removed or replaced. Another run does that if the
  /// file system does not show it this one's locks.
  [[nodiscard]] bool is_lost(const std::filesystem::path& output) const;
  void release() noexcept;

private:
  using Descriptor = Handle<int, ::close, -1>;
  [[nodiscard]] bool link_to_newest(const std::filesystem::path& lock) const;

  std::vector<Descriptor> files_;
  /// For each output, the one of `files_` that locks it.
  std::map<std::filesystem::path, int> held_;
  /// A name of the last of `files_`.
  std::filesystem::path newest_;
};

}  // namespace divfree
