#include "divfree/io/hdf5/excerpt.hpp"

#include <H5DSpublic.h>

#include "divfree/io/hdf5/parts.hpp"
#include "divfree/io/hdf5/replace.hpp"
#include "divfree/io/hdf5/scale_paths.hpp"
#include "divfree/io/hdf5/tiles.hpp"
#include "divfree/io/hdf5/whole_read.hpp"

namespace divfree::h5 {
namespace {

/// The shape of a dataset's chunks, or ones if it has none.
std::vector<Index> chunk_of(hid_t dataset, std::size_t rank) {
  std::vector<hsize_t> chunk(rank, 1);
  const Id properties(H5Dget_create_plist(dataset));
  if (H5Pget_layout(properties) == H5D_CHUNKED)
    H5Pget_chunk(properties, static_cast<int>(rank), chunk.data());
  return {chunk.begin(), chunk.end()};
}

Id space_of(const std::vector<Index>& shape) {
  return Id(H5Screate_simple(static_cast<int>(shape.size()), as_hsize(shape).data(), nullptr));
}

Id select_in(hid_t dataset, const Box& box) {
  Id space(H5Dget_space(dataset));
  if (box.count.empty()) return space;
  H5Sselect_hyperslab(space, H5S_SELECT_SET, as_hsize(box.start).data(), nullptr,
                      as_hsize(box.count).data(), nullptr);
  return space;
}

}  // namespace

Id copy_excerpt(hid_t dataset, const std::string& path, const Box& box, hid_t file) {
  if (object_kind(file, path)) return Id(H5Dopen2(file, path.c_str(), H5P_DEFAULT));
  const StatusCheck check = StatusCheck::writing(path);
  const Id type(H5Tcopy(dataset));
  const std::vector<Index> shape = extents(Id(H5Dget_space(dataset)));
  const Box all = box.count.empty() ? Box{std::vector<Index>(shape.size()), shape} : box;
  require_room(all, H5Tget_size(type), path);
  Id copy = check.own(H5Dcreate2(file, path.c_str(), type, space_of(all.count),
                                 with_parent_groups(), H5P_DEFAULT, H5P_DEFAULT));
  std::vector<std::byte> bytes;
  for (Box part : cut_into_tiles(all, tile_shape(chunk_of(dataset, all.count.size()), all.count))) {
    const Id memory = space_of(part.count);
    bytes.resize(part.size() * H5Tget_size(type));
    check(H5Dread(dataset, type, memory, select_in(dataset, part), H5P_DEFAULT, bytes.data()));
    for (std::size_t a = 0; a < part.start.size(); ++a) part.start[a] -= all.start[a];
    const herr_t status =
        H5Dwrite(copy, type, memory, select_in(copy, part), H5P_DEFAULT, bytes.data());
    H5Dvlen_reclaim(type, memory, H5P_DEFAULT, bytes.data());
    check(status);
  }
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
