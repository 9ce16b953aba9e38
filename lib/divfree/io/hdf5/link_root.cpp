#include "divfree/io/hdf5/link_root.hpp"

#include <algorithm>
#include <cstdlib>

#include "divfree/base/error.hpp"
#include "divfree/io/text.hpp"

namespace divfree::h5 {
namespace {

namespace fs = std::filesystem;

/// Returns a file's path relative to a folder, with symbolic links resolved. The path is empty
/// unless the file lies below the folder.
fs::path path_below(const fs::path& folder, const fs::path& real_file) {
  std::error_code ignored;
  const fs::path relative = real_file.lexically_relative(fs::canonical(folder, ignored));
  return relative.empty() || *relative.begin() == ".." ? fs::path() : relative;
}

bool is_visible_below(const fs::path& folder, const fs::path& real_file) {
  const fs::path relative = path_below(folder, real_file);
  return !relative.empty() && std::ranges::none_of(relative, [](const fs::path& level) {
    return level.string().starts_with('.');
  });
}

}  // namespace

void require_within_link_root(const fs::path& file, const fs::path& input,
                              const std::string& path) {
  if (file == input) return;
  const fs::path real_file = fs::canonical(file);
  const fs::path real_input = fs::canonical(input);
  // If the input is a symbolic link, HDF5 looks both in the link's folder and in the target's.
  if (real_file == real_input || is_visible_below(fs::absolute(input).parent_path(), real_file) ||
      is_visible_below(real_input.parent_path(), real_file))
    return;
  const char* root = std::getenv("DIVFREE_LINK_ROOT");
  if (root != nullptr && !path_below(root, real_file).empty()) return;
  refuse(
      "{} leads to '{}', which is hidden or outside the folder of '{}'. If that file's contents "
      "belong in the result, set DIVFREE_LINK_ROOT={}",
      path, real_file.string(), input.string(), shell_word(real_file.parent_path()));
}

}  // namespace divfree::h5
