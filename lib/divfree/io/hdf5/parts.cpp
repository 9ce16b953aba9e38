#include "divfree/io/hdf5/parts.hpp"

#include <array>
#include <cstdlib>
#include <set>
#include <sstream>

#include "divfree/io/hdf5/link_root.hpp"

namespace divfree::h5 {
namespace {

namespace fs = std::filesystem;
using Name = std::array<char, 4096>;

/// Returns the places where HDF5 looks for a part of a virtual dataset, in the order in which it
/// looks.
std::vector<fs::path> search_order(const fs::path& part, const fs::path& home, hid_t access) {
  if (part == ".") return {home};
  std::vector<fs::path> places;
  if (part.is_absolute()) places.push_back(part);
  const fs::path relative = part.is_absolute() ? part.filename() : part;
  const char* variable = std::getenv("HDF5_VDS_PREFIX");
  std::istringstream prefixes(variable == nullptr ? "" : variable);
  for (std::string prefix; std::getline(prefixes, prefix, ':');) {
    if (!prefix.empty()) places.push_back(prefix / relative);
  }
  Name expanded{};
  if (H5Pget_virtual_prefix(access, expanded.data(), expanded.size() - 1) > 0)
    places.push_back(expanded.data() / relative);
  places.insert(places.end(), {home.parent_path() / relative, relative,
                               fs::canonical(home).parent_path() / relative});
  return places;
}

/// Expands the name of a virtual part, in which %b stands for the part's number and %% for a
/// percent sign.
std::string numbered(std::string_view pattern, Index number) {
  std::string name;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const bool is_escape = pattern[at] == '%' && at + 1 < pattern.size();
    if (is_escape) ++at;
    name += is_escape && pattern[at] == 'b' ? std::to_string(number) : std::string{pattern[at]};
  }
  return name;
}

class PartSearch {
public:
  PartSearch(fs::path input, std::string path) : input_(std::move(input)), path_(std::move(path)) {}

  void add(hid_t dataset, int depth = 0) {
    const Id creation(H5Dget_create_plist(dataset));
    const fs::path home = file_of(dataset);
    if (!fs::equivalent(home, input_)) parts.push_back(home);
    if (H5Pget_layout(creation) == H5D_VIRTUAL) add_virtual(dataset, creation, depth);
    if (H5Pget_external_count(creation) > 0) add_external(dataset, creation);
  }

  std::vector<fs::path> parts;

private:
  void add_external(hid_t dataset, hid_t creation) {
    Name prefix{};
    H5Pget_efile_prefix(Id(H5Dget_access_plist(dataset)), prefix.data(), prefix.size() - 1);
    for (int k = 0; k < H5Pget_external_count(creation); ++k) {
      Name name{};
      H5Pget_external(creation, k, name.size() - 1, name.data(), nullptr, nullptr);
      parts.push_back(fs::path(prefix.data()) / name.data());
    }
  }

  /// Adds the parts of a virtual dataset, and refuses a missing one. HDF5 would read that as the
  /// fill value, which would pass for data.
  void add_virtual(hid_t dataset, hid_t creation, int depth) {
    constexpr int deepest = 16;
    if (depth > deepest) {
      refuse("{} is a virtual dataset whose parts lead in a circle. Save it as an ordinary one",
             path_);
    }
    const fs::path home = file_of(dataset);
    const Id access(H5Dget_access_plist(dataset));
    std::size_t mappings = 0;
    H5Pget_virtual_count(creation, &mappings);
    for (std::size_t k = 0; k < mappings; ++k) {
      Name files{};
      Name paths{};
      H5Pget_virtual_filename(creation, k, files.data(), files.size());
      H5Pget_virtual_dsetname(creation, k, paths.data(), paths.size());
      const auto part = [&](Index number) {
        return std::pair(numbered(files.data(), number), numbered(paths.data(), number));
      };
      const auto add_part = [&](Index number) {
        return add_first(search_order(part(number).first, home, access), part(number).second,
                         depth + 1);
      };
      if (part(0) != part(1)) {
        for (Index number = 0; add_part(number);) ++number;
      } else if (!add_part(0)) {
        refuse("{} is a virtual dataset, and its part {}:{} is missing. Put that file beside '{}'",
               path_, files.data(), paths.data(), home.string());
      }
    }
  }

  /// Adds the dataset `path` from the first of `places` that exists, and returns whether it was
  /// there.
  bool add_first(const std::vector<fs::path>& places, const std::string& path, int depth) {
    std::error_code ignored;
    const auto found =
        std::ranges::find_if(places, [&](const fs::path& p) { return fs::exists(p, ignored); });
    if (found == places.end()) return false;
    if (searched_.contains({*found, path})) return true;
    const Id dataset(H5Dopen2(open_input(*found), path.c_str(), H5P_DEFAULT));
    if (!dataset.valid()) return false;
    parts.push_back(*found);
    add(dataset, depth);
    searched_.emplace(*found, path);
    return true;
  }

  fs::path input_;
  std::string path_;
  std::set<std::pair<fs::path, std::string>> searched_;
};

}  // namespace

std::vector<fs::path> readable_parts(hid_t dataset, const fs::path& input,
                                     const std::string& path) {
  PartSearch search(input, path);
  search.add(dataset);
  for (const fs::path& part : search.parts) {
    std::error_code ignored;
    if (!fs::is_regular_file(part, ignored)) {
      refuse(
          "{} is stored in '{}', and there is no such file. Restore it; if it lies beside '{}', "
          "set HDF5_EXTFILE_PREFIX='${{ORIGIN}}'",
          path, part.string(), input.string());
    }
    require_within_link_root(part, input, path);
  }
  return search.parts;
}

std::vector<fs::path> linked_files(const fs::path& file) {
  const Id root = open_input(file);
  PartSearch search(file, "");
  for (const H5L_type_t kind : {H5L_TYPE_HARD, H5L_TYPE_EXTERNAL}) {
    for (const std::string& path : links_of_kind(root, kind)) {
      const Id object(H5Oopen(root, path.c_str(), H5P_DEFAULT));
      if (!object.valid()) continue;
      if (kind == H5L_TYPE_EXTERNAL) search.parts.push_back(file_of(object));
      try {
        if (H5Iget_type(object) == H5I_DATASET) search.add(object);
      } catch (const Error&) {
        continue;  // A broken dataset matters only to a run that reads it.
      }
    }
  }
  return search.parts;
}

}  // namespace divfree::h5
