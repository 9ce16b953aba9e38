#include "divfree/io/hdf5/relink.hpp"

#include <map>

namespace divfree::h5 {
namespace {

using References = std::map<hobj_ref_t, hobj_ref_t>;

hobj_ref_t reference_to(hid_t object) {
  hobj_ref_t reference = 0;
  StatusCheck::writing("a reference")(H5Rcreate(&reference, object, ".", H5R_OBJECT, -1));
  return reference;
}

template <class Read, class Write>
void retarget(const Id& type, const Id& space, const References& moved, const Read& read,
              const Write& write) {
  if (H5Tequal(type, H5T_STD_REF_OBJ) <= 0) return;
  std::vector<hobj_ref_t> references(H5Sget_simple_extent_npoints(space));
  if (references.empty()) return;
  const StatusCheck check = StatusCheck::writing("a reference");
  check(read(references.data()));
  bool changed = false;
  for (hobj_ref_t& reference : references) {
    if (!moved.contains(reference)) continue;
    reference = moved.at(reference);
    changed = true;
  }
  if (changed) check(write(references.data()));
}

void retarget_references(hid_t object, const References& moved) {
  for (const std::string& name : attribute_names(object)) {
    const Id attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT));
    retarget(
        Id(H5Aget_type(attribute)), Id(H5Aget_space(attribute)), moved,
        [&](void* data) { return H5Aread(attribute, H5T_STD_REF_OBJ, data); },
        [&](void* data) { return H5Awrite(attribute, H5T_STD_REF_OBJ, data); });
  }
  if (H5Iget_type(object) != H5I_DATASET) return;
  const Id properties(H5Dget_create_plist(object));
  if (H5Pget_layout(properties) == H5D_VIRTUAL || H5Pget_external_count(properties) > 0) return;
  retarget(
      Id(H5Dget_type(object)), Id(H5Dget_space(object)), moved,
      [&](void* data) {
        return H5Dread(object, H5T_STD_REF_OBJ, H5S_ALL, H5S_ALL, H5P_DEFAULT, data);
      },
      [&](void* data) {
        return H5Dwrite(object, H5T_STD_REF_OBJ, H5S_ALL, H5S_ALL, H5P_DEFAULT, data);
      });
}

}  // namespace

void relink(hid_t file, const std::vector<Succession>& successions) {
  if (successions.empty()) return;
  References moved;
  std::map<hobj_ref_t, hid_t> successors;
  for (const auto& [old, successor] : successions) {
    moved[reference_to(old)] = reference_to(successor);
    successors[reference_to(old)] = successor;
  }
  retarget_references(Id(H5Oopen(file, "/", H5P_DEFAULT)), moved);
  for (const std::string& path : links_of_kind(file, H5L_TYPE_HARD)) {
    const Id object(H5Oopen(file, path.c_str(), H5P_DEFAULT));
    if (!object.valid()) continue;
    const auto found = successors.find(reference_to(object));
    retarget_references(found == successors.end() ? object : found->second, moved);
    if (found == successors.end()) continue;
    const StatusCheck check = StatusCheck::writing(path);
    check(H5Ldelete(file, path.c_str(), H5P_DEFAULT));
    check(H5Olink(found->second, file, path.c_str(), H5P_DEFAULT, H5P_DEFAULT));
  }
}

}  // namespace divfree::h5
