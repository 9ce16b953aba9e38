#pragma once

#include <filesystem>
#include <vector>

namespace divfree {

struct TimeStep {
  double time;
  /// The path is relative to the .pvd file, so that the two can be moved together.
  std::filesystem::path file;
};

/// Writes a .pvd file.
void write_collection(const std::filesystem::path& path, const std::vector<TimeStep>& steps);

}  // namespace divfree
