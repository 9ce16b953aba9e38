#include "divfree/io/hdf5/excerpt.hpp"

#include <H5DSpublic.h>

#include "divfree/io/hdf5/parts.hpp"
#include "divfree/io/hdf5/replace.hpp"
#include "divfree/io/hdf5/scale_paths.hpp"
#include "divfree/io/hdf5/whole_read.hpp"

namespace divfree::h5 {

Id copy_excerpt(hid_t dataset, const std::string& path, const Box& box, hid_t file) {
  if (object_kind(file, path)) return Id(H5Dopen2(file, path.c_str(), H5P_DEFAULT));
  const StatusCheck check = StatusCheck::writing(path);
  const Id type(H5Tcopy(dataset));
  const Id selection(H5Dget_space(dataset));
  const std::vector<Index> shape = box.count.empty() ? extents(selection) : box.count;
  require_room({{}, shape}, H5Tget_size(type), path);
  const std::vector<hsize_t> count = as_hsize(shape);
  if (!box.count.empty()) {
    H5Sselect_hyperslab(selection, H5S_SELECT_SET, as_hsize(box.start).data(), nullptr,
                        count.data(), nullptr);
  }
  const Id space(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr));
  Id copy = check.own(
      H5Dcreate2(file, path.c_str(), type, space, with_parent_groups(), H5P_DEFAULT, H5P_DEFAULT));
  std::vector<std::byte> bytes(H5Sget_simple_extent_npoints(space) * H5Tget_size(type));
  check(H5Dread(dataset, type, space, selection, H5P_DEFAULT, bytes.data()));
  const herr_t status = H5Dwrite(copy, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes.data());
  H5Dvlen_reclaim(type, space, H5P_DEFAULT, bytes.data());
  check(status);
  copy_attributes(dataset, copy);
  return copy;
}

std::vector<Id> copy_scales_of(hid_t source, unsigned axis, Range entries, hid_t file) {
  const std::vector whole{extents(Id(H5Dget_space(source))).at(axis)};
  std::vector<Id> copies;
  for (const Id& scale : scales_of(source, axis)) {
    // For a dimension without coordinates, netCDF may store an empty scale.
    const bool spans = extents(Id(H5Dget_space(scale))) == whole;
    const Box part = spans ? Box{{entries.begin}, {entries.size()}} : Box{};
    const std::string path = path_of_referenced(scale);
    if (path.empty()) continue;  // The scale was deleted without being detached.
    static_cast<void>(readable_parts(scale, file_of(source), path));
    copies.push_back(copy_excerpt(scale, path, part, file));
    // HDF5 leaves identifiers open if a scale's CLASS is not exactly as it writes it.
    StatusCheck::writing(path)(H5DSset_scale(copies.back(), nullptr));
  }
  return copies;
}

void copy_scales(hid_t source, const Box& box, hid_t target, hid_t file) {
  // Steps that are stored end to end have no axis of their own, and no scale would fit the box.
  if (extents(Id(H5Dget_space(source))).size() != box.start.size()) return;
  for (unsigned axis = 0; axis < box.start.size(); ++axis) {
    const Range entries{box.start[axis], box.start[axis] + box.count[axis]};
    for (const Id& copy : copy_scales_of(source, axis, entries, file))
      StatusCheck::writing(path_of(copy))(H5DSattach_scale(target, copy, axis));
  }
}

}  // namespace divfree::h5
