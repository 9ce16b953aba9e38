#include "divfree/io/hdf5/scale_paths.hpp"

#include <cstddef>
#include <filesystem>
#include <map>

namespace divfree::h5 {
namespace {

using Paths = std::map<hobj_ref_t, std::string>;

/// Returns 0 if there is no such object.
hobj_ref_t address_of(hid_t location, const std::string& path) {
  hobj_ref_t address = 0;
  return H5Rcreate(&address, location, path.c_str(), H5R_OBJECT, H5I_INVALID_HID) < 0 ? 0 : address;
}

Paths list_paths(hid_t file) {
  Paths paths;
  for (const std::string& path : links_of_kind(file, H5L_TYPE_HARD))
    paths.try_emplace(address_of(file, path), path);
  return paths;
}

}  // namespace

std::string path_of_referenced(hid_t object) {
  constexpr std::size_t most_files = 16;
  static std::map<std::filesystem::path, Paths> known;
  const std::filesystem::path name = file_of(object);
  if (known.size() == most_files && !known.contains(name)) known.clear();
  Paths& paths = known[name];
  const Id file(H5Iget_file_id(object));
  const hobj_ref_t address = address_of(object, ".");
  // The file may have been replaced since it was searched.
  if (!paths.contains(address) || address_of(file, paths[address]) != address)
    paths = list_paths(file);
  return paths.contains(address) ? paths[address] : "";
}

}  // namespace divfree::h5
