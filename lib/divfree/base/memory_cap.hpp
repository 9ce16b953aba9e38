#pragma once

#include <filesystem>

namespace divfree {

/// Memory that several processes share: either all of the node's, or the allowance of a control
/// group. Slurm and containers use control groups to limit a job to the memory that it asked for.
struct MemoryPool {
  double bytes;
  std::filesystem::path group;  ///< The control group, or empty if the pool is the whole node.
};

/// Returns the smallest pool that this process draws on. `root` is the folder that holds `proc` and
/// `sys`.
[[nodiscard]] MemoryPool smallest_memory_pool(const std::filesystem::path& root = "/");

/// Returns the limit that `ulimit -v` sets on this process's address space.
[[nodiscard]] double address_space_bytes();

/// Makes OpenBLAS map its workspace now, while memory is free. It would otherwise do so in the
/// middle of a solve, and Debian 12's version retries for ever if `ulimit` forbids it.
/// @throws Error if there is no room for it.
void reserve_blas_workspace();

}  // namespace divfree
