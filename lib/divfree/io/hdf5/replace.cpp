#include "divfree/io/hdf5/replace.hpp"

#include <H5DSpublic.h>

#include "divfree/io/hdf5/link_root.hpp"

namespace divfree::h5 {
namespace {

namespace fs = std::filesystem;

constexpr unsigned ordered = H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED;

hid_t native(NumberType type) {
  return type == NumberType::float32 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
}

/// Copies one attribute. If `new_type` is given, the copy has that type.
void copy_attribute(hid_t from, hid_t to, const std::string& name, bool with_references,
                    hid_t new_type = H5I_INVALID_HID) {
  const StatusCheck check = StatusCheck::writing("attribute " + name);
  const Id attribute = check.own(H5Aopen(from, name.c_str(), H5P_DEFAULT));
  const Id type(H5Tcopy(new_type < 0 ? static_cast<hid_t>(Id(H5Aget_type(attribute))) : new_type));
  if (!with_references && H5Tdetect_class(type, H5T_REFERENCE) > 0) return;
  const Id space(H5Aget_space(attribute));
  const Id copy = check.own(
      H5Acreate2(to, name.c_str(), type, space, Id(H5Aget_create_plist(attribute)), H5P_DEFAULT));
  std::vector<std::byte> bytes(H5Sget_simple_extent_npoints(space) * H5Tget_size(type));
  if (bytes.empty()) return;
  check(H5Aread(attribute, type, bytes.data()));
  const herr_t status = H5Awrite(copy, type, bytes.data());
  H5Dvlen_reclaim(type, space, H5P_DEFAULT, bytes.data());
  check(status);
}

/// xarray takes a value for missing only if an attribute says so.
void declare_fill(hid_t dataset) {
  if (H5Aexists(dataset, "_FillValue") > 0 || H5Aexists(dataset, "missing_value") > 0) return;
  const StatusCheck check = StatusCheck::writing("attribute _FillValue");
  const hsize_t count = 1;
  const Id attribute =
      check.own(H5Acreate2(dataset, "_FillValue", Id(H5Dget_type(dataset)),
                           Id(H5Screate_simple(1, &count, nullptr)), H5P_DEFAULT, H5P_DEFAULT));
  check(H5Awrite(attribute, H5T_NATIVE_DOUBLE, &netcdf_fill));
}

void copy_adapted_attributes(hid_t from, const StoredArray& source, hid_t to,
                             const StoredArray& target, bool same_file) {
  constexpr std::array packed_only{"scale_factor", "add_offset", "_Unsigned"};
  const bool retyped = source.type != target.type;
  for (const std::string& name : attribute_names(from)) {
    if (name == "DIMENSION_LIST" || (!same_file && name.starts_with("_Netcdf4"))) continue;
    if (source.type == NumberType::integer && std::ranges::count(packed_only, name) > 0) continue;
    if (retyped && name == "MATLAB_class") {
      write_matlab_class(to, target.type == NumberType::float32 ? "single" : "double");
    } else if (retyped && (name == "_FillValue" || name == "missing_value") &&
               !numeric_attribute(from, name).empty()) {
      copy_attribute(from, to, name, false, native(target.type));
      if (source.type != NumberType::integer) continue;
      // A packed fill value, such as 0, may well occur among the unpacked values.
      const Id attribute(H5Aopen(to, name.c_str(), H5P_DEFAULT));
      const std::vector<double> fills(numeric_attribute(from, name).size(), netcdf_fill);
      StatusCheck::writing(name)(H5Awrite(attribute, H5T_NATIVE_DOUBLE, fills.data()));
    } else {
      copy_attribute(from, to, name, same_file);
    }
  }
  if (source.type == NumberType::integer && !source.missing.is_empty()) declare_fill(to);
}

bool is_lossless(hid_t properties) {
  constexpr std::array known{H5Z_FILTER_DEFLATE, H5Z_FILTER_SHUFFLE, H5Z_FILTER_FLETCHER32,
                             lzf_filter};
  for (int k = 0; k < H5Pget_nfilters(properties); ++k) {
    const H5Z_filter_t filter =
        H5Pget_filter2(properties, k, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
    if (std::ranges::count(known, filter) == 0) return false;
  }
  return true;
}

/// Copies a dataset's filters. A lossy filter would undo the correction, so gzip replaces every
/// filter that is not known to be lossless.
void copy_lossless_filters(hid_t from, hid_t to, unsigned chunk_bytes) {
  bool compressed = false;
  for (int k = 0; k < H5Pget_nfilters(from); ++k) {
    std::array<unsigned, 8> values{};
    std::size_t count = values.size();
    const H5Z_filter_t filter =
        H5Pget_filter2(from, k, nullptr, &count, values.data(), 0, nullptr, nullptr);
    if (filter == H5Z_FILTER_SHUFFLE) {
      H5Pset_shuffle(to);
    } else if (filter == H5Z_FILTER_FLETCHER32) {
      H5Pset_fletcher32(to);
    } else if (std::exchange(compressed, true)) {
      continue;
    } else if (filter == lzf_filter) {
      values[2] = chunk_bytes;
      H5Pset_filter(to, filter, H5Z_FLAG_OPTIONAL, 3, values.data());
    } else {
      H5Pset_deflate(to, filter == H5Z_FILTER_DEFLATE ? values[0] : 4);
    }
  }
}

/// Replaces each externally linked group above a dataset by a local group whose members are links
/// to the originals. Writing below the linked group would change the other file.
void localise_groups(hid_t file, const StoredArray& source) {
  const StatusCheck check = StatusCheck::writing(source.path);
  const Id input = open_input(source.file);
  fs::path group = "/";
  for (const fs::path& level : fs::path(source.path).parent_path().relative_path()) {
    group /= level;
    if (open_local(file, group).valid()) continue;
    const Id original = check.own(H5Gopen2(input, group.c_str(), H5P_DEFAULT));
    require_within_link_root(file_of(original), source.file, group);
    check(H5Ldelete(file, group.c_str(), H5P_DEFAULT));
    const Id local = check.own(H5Gcreate2(file, group.c_str(), H5P_DEFAULT,
                                          ordered_properties(H5P_GROUP_CREATE), H5P_DEFAULT));
    copy_attributes(original, local);
    for (const std::string& child : children(original)) {
      // The link goes through the input, so it reaches the member wherever the input's own links
      // lead.
      check(H5Lcreate_external(fs::absolute(source.file).c_str(), (group / child).c_str(), local,
                               child.c_str(), H5P_DEFAULT, H5P_DEFAULT));
    }
  }
}

/// This function and the next check the type and size of DIMENSION_LIST and REFERENCE_LIST, which
/// HDF5's functions for dimension scales trust. Copying attributes to a dataset with another number
/// of axes is enough to make them wrong.
bool lists_scales(hid_t dataset) {
  const Id list(H5Aopen(dataset, "DIMENSION_LIST", H5P_DEFAULT));
  const Id type(H5Aget_type(list));
  return H5Tget_class(type) == H5T_VLEN && H5Tget_class(Id(H5Tget_super(type))) == H5T_REFERENCE &&
         extents(Id(H5Aget_space(list))) ==
             std::vector{std::ssize(extents(Id(H5Dget_space(dataset))))};
}

bool is_sound_scale(hid_t scale) {
  if (H5Iget_type(scale) != H5I_DATASET) return false;
  if (H5Aexists(scale, "REFERENCE_LIST") <= 0) return true;
  const Id list(H5Aopen(scale, "REFERENCE_LIST", H5P_DEFAULT));
  const Id type(H5Aget_type(list));
  return H5Tget_class(type) == H5T_COMPOUND && H5Tget_nmembers(type) == 2 &&
         H5Tget_member_class(type, 0) == H5T_REFERENCE &&
         H5Tget_member_class(type, 1) == H5T_INTEGER;
}

}  // namespace

std::vector<Id> scales_of(hid_t dataset, unsigned axis) {
  std::vector<Id> scales;
  const auto keep = [](hid_t /*dataset*/, unsigned /*axis*/, hid_t scale, void* list) {
    if (!is_sound_scale(scale)) return 0;
    H5Iinc_ref(scale);
    static_cast<std::vector<Id>*>(list)->emplace_back(scale);
    return 0;
  };
  if (lists_scales(dataset)) H5DSiterate_scales(dataset, axis, nullptr, keep, &scales);
  return scales;
}

std::vector<Id> attachable_scales_of(hid_t dataset, unsigned axis) {
  std::vector<Id> scales = scales_of(dataset, axis);
  for (const Id& scale : scales)
    StatusCheck::writing("a dimension scale")(H5DSset_scale(scale, nullptr));
  return scales;
}

Id with_parent_groups() {
  Id links(H5Pcreate(H5P_LINK_CREATE));
  H5Pset_create_intermediate_group(links, 1);
  return links;
}

Id ordered_properties(hid_t kind) {
  Id properties(H5Pcreate(kind));
  H5Pset_link_creation_order(properties, ordered);
  H5Pset_attr_creation_order(properties, ordered);
  return properties;
}

bool is_overwritable(const StoredArray& source, NumberType type) {
  if (source.type != type || !source.parts.empty()) return false;
  const Id dataset = open_local(open_input(source.file), source.path);
  if (!dataset.valid()) return false;
  if (source.filtered) return is_lossless(Id(H5Dget_create_plist(dataset)));
  if (!source.chunk.empty()) {
    hsize_t present = 0;
    H5Dget_num_chunks(dataset, Id(H5Dget_space(dataset)), &present);
    Index needed = 1;
    for (const char axis : source.axes)
      needed *= ceil_div(source.extent(axis), source.chunk_extent(axis));
    return static_cast<Index>(present) == needed;
  }
  return H5Pget_layout(Id(H5Dget_create_plist(dataset))) == H5D_CONTIGUOUS &&
         H5Dget_storage_size(dataset) > 0;
}

namespace {

/// Creates a dataset that has no name yet. If `like` is valid, the new dataset takes its fill
/// value, and its lossless filters if `array` has chunks.
Id create_unlinked(hid_t file, const StoredArray& array, hid_t like) {
  const StatusCheck check = StatusCheck::writing(array.path);
  const std::vector<hsize_t> shape = as_hsize(array.shape);
  const int rank = static_cast<int>(shape.size());
  Id space(H5Screate_simple(rank, shape.data(), nullptr));
  const Id properties(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_attr_creation_order(properties, ordered);
  if (like >= 0) {
    const Id original(H5Dget_create_plist(like));
    H5D_fill_value_t defined = H5D_FILL_VALUE_UNDEFINED;
    H5Pfill_value_defined(original, &defined);
    double fill = 0;
    if (defined == H5D_FILL_VALUE_USER_DEFINED &&
        H5Pget_fill_value(original, H5T_NATIVE_DOUBLE, &fill) >= 0) {
      if (H5Tget_class(Id(H5Dget_type(like))) != H5T_FLOAT) fill = netcdf_fill;
      H5Pset_fill_value(properties, H5T_NATIVE_DOUBLE, &fill);
    }
    if (!array.chunk.empty()) {
      space = Id(H5Dget_space(like));
      H5Pset_chunk(properties, rank, as_hsize(array.chunk).data());
      const Index chunk_bytes =
          Box{{}, array.chunk}.size() * static_cast<Index>(H5Tget_size(native(array.type)));
      copy_lossless_filters(original, properties, static_cast<unsigned>(chunk_bytes));
    }
  }
  if (H5Pget_nfilters(properties) == 0) {
    H5Pset_alloc_time(properties, H5D_ALLOC_TIME_EARLY);
    if (like < 0 || array.chunk.empty()) H5Pset_fill_time(properties, H5D_FILL_TIME_NEVER);
  }
  return check.own(H5Dcreate_anon(file, native(array.type), space, properties, H5P_DEFAULT));
}

/// Joins an array's steps end to end again, if that is how the dataset holds them.
StoredArray with_axes_of(hid_t dataset, StoredArray array) {
  const std::vector<Index> shape = extents(Id(H5Dget_space(dataset)));
  if (shape.size() == array.shape.size()) return array;
  array.shape = shape;
  if (!array.chunk.empty()) array.chunk.erase(array.chunk.begin());
  return array;
}

void link(hid_t dataset, hid_t file, const std::string& path) {
  StatusCheck::writing(path)(
      H5Olink(dataset, file, path.c_str(), with_parent_groups(), H5P_DEFAULT));
}

}  // namespace

Id create_dataset(hid_t file, const StoredArray& array) {
  Id dataset = create_unlinked(file, array, H5I_INVALID_HID);
  link(dataset, file, array.path);
  return dataset;
}

void replace_dataset(hid_t file, const StoredArray& source, const StoredArray& target,
                     std::vector<Succession>& successions) {
  const StatusCheck check = StatusCheck::writing(target.path);
  localise_groups(file, source);
  const Id original = open(source);
  Id old = open_local(file, source.path);
  const bool same_file = old.valid();
  Id dataset = create_unlinked(file, with_axes_of(original, target), original);
  // Addresses are the same in the copy, so references read from the input hold there too.
  copy_adapted_attributes(original, source, dataset, target, same_file);
  if (!same_file) {
    check(H5Ldelete(file, source.path.c_str(), H5P_DEFAULT));
    link(dataset, file, target.path);
    return;
  }
  for (unsigned axis = 0; axis < source.shape.size(); ++axis) {
    for (const Id& scale : attachable_scales_of(old, axis)) {
      H5DSdetach_scale(old, scale, axis);
      check(H5DSattach_scale(dataset, scale, axis));
    }
  }
  successions.push_back({std::move(old), std::move(dataset)});
}

void clear_path(hid_t file, const fs::path& input, const std::string& path) {
  fs::path prefix = "/";
  for (const fs::path& level : fs::path(path).relative_path()) {
    prefix /= level;
    if (prefix == "/divfree" || H5Lexists(file, prefix.c_str(), H5P_DEFAULT) <= 0) return;
    if (prefix != path && object_kind(open_input(input), prefix) == H5I_GROUP) {
      localise_groups(file, {.file = input, .path = prefix / "member"});
    } else if (const Id old = open_local(file, prefix);
               prefix == path || H5Iget_type(old) != H5I_GROUP) {
      for (unsigned axis = 0; axis < extents(Id(H5Dget_space(old))).size(); ++axis) {
        for (const Id& scale : attachable_scales_of(old, axis)) H5DSdetach_scale(old, scale, axis);
      }
      StatusCheck::writing(path)(H5Ldelete(file, prefix.c_str(), H5P_DEFAULT));
    }
  }
}

void drop_valid_range(hid_t dataset) {
  for (const char* name : {"valid_range", "valid_min", "valid_max"}) {
    if (H5Aexists(dataset, name) <= 0) continue;
    StatusCheck::writing(name)(H5Adelete(dataset, name));
    declare_fill(dataset);
  }
}

void copy_dataset_attributes(const StoredArray& source, hid_t dataset, const StoredArray& target) {
  copy_adapted_attributes(open(source), source, dataset, target, false);
}

void copy_attributes(hid_t from, hid_t to) {
  for (const std::string& name : attribute_names(from)) {
    if (!name.starts_with("_Netcdf4")) copy_attribute(from, to, name, false);
  }
}

}  // namespace divfree::h5
