#pragma once

#include <filesystem>
#include <memory>

namespace divfree {

/// Keeps an input open. Whoever opens it meanwhile shares what HDF5 has cached of it, and does not
/// read its list of members again, which may have 10⁵ names.
class HeldFile {
public:
  /// Lets go of any other file.
  void hold(const std::filesystem::path& file);

private:
  std::filesystem::path file_;
  std::shared_ptr<void> handle_;
};

}  // namespace divfree
