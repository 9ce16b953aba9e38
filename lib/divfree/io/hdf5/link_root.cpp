#include "divfree/io/hdf5/link_root.hpp"

#include <algorithm>
#include <cstdlib>

#include "divfree/base/error.hpp"
#include "divfree/io/text.hpp"

namespace divfree::h5 {
namespace {

namespace fs = std::filesystem;

/// The way from a folder to a file, past all symbolic links. Empty unless it leads down.
fs::path way_down(const fs::path& folder, const fs::path& real_file) {
  std::error_code ignored;
  const fs::path way = real_file.lexically_relative(fs::canonical(folder, ignored));
  return way.empty() || *way.begin() == ".." ? fs::path() : way;
}

bool is_plainly_below(const fs::path& folder, const fs::path& real_file) {
  const fs::path way = way_down(folder, real_file);
  return !way.empty() && std::ranges::none_of(way, [](const fs::path& level) {
    return level.string().starts_with('.');
  });
}

}  // namespace

void require_within_link_root(const fs::path& file, const fs::path& input,
                              const std::string& path) {
  if (file == input) return;
  const fs::path real_file = fs::canonical(file);
  const fs::path real_input = fs::canonical(input);
  // An input that is a symbolic link has two folders, and HDF5 looks in both.
  if (real_file == real_input || is_plainly_below(fs::absolute(input).parent_path(), real_file) ||
      is_plainly_below(real_input.parent_path(), real_file))
    return;
  const char* root = std::getenv("DIVFREE_LINK_ROOT");
  if (root != nullptr && !way_down(root, real_file).empty()) return;
  refuse(
      "{} leads to '{}', which is hidden or outside the folder of '{}'. If that file's contents "
      "belong in the result, set DIVFREE_LINK_ROOT={}",
      path, real_file.string(), input.string(), shell_word(real_file.parent_path()));
}

}  // namespace divfree::h5
