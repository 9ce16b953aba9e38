#pragma once

#include <filesystem>

namespace divfree {

/// Memory that several processes share: the node's, or that of a control group, by which Slurm and
/// containers hold a job to what it asked for.
struct MemoryPool {
  double bytes;
  std::filesystem::path group;  ///< Empty for the node.
};

/// The smallest that this process draws on. `root` holds proc and sys.
[[nodiscard]] MemoryPool smallest_memory_pool(const std::filesystem::path& root = "/");

/// What `ulimit -v` allows this process.
[[nodiscard]] double address_space_bytes();

}  // namespace divfree
