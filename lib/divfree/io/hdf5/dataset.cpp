#include "divfree/io/hdf5/dataset.hpp"

#include <cmath>
#include <numeric>
#include <set>

#include <Eigen/Core>

namespace divfree::h5 {
namespace {

namespace fs = std::filesystem;

void read_packing(hid_t dataset, hid_t type, StoredArray& array) {
  for (const double scale : numeric_attribute(dataset, "scale_factor")) array.packing.scale = scale;
  for (const double offset : numeric_attribute(dataset, "add_offset"))
    array.packing.offset = offset;
  if (!std::isnormal(array.packing.scale) || !std::isfinite(array.packing.offset)) {
    refuse("{} has scale_factor {} and add_offset {}, which cannot unpack it. Correct them",
           array.path, array.packing.scale, array.packing.offset);
  }
  const bool is_integer = array.type == NumberType::integer;
  if (is_integer && text_attribute(dataset, "_Unsigned") == "true") {
    array.unsigned_range = std::ldexp(1, 8 * static_cast<int>(H5Tget_size(type)));
  }
  for (const char* name : {"_FillValue", "missing_value"}) {
    for (double value : numeric_attribute(dataset, name)) {
      if (array.type == NumberType::float32) value = static_cast<float>(value);
      if (!std::isnan(value))
        array.missing.push_back(value < 0 ? value + array.unsigned_range : value);
    }
  }
  double fill = 0;
  H5Pget_fill_value(Id(H5Dget_create_plist(dataset)), H5T_NATIVE_DOUBLE, &fill);
  if (fill == netcdf_fill) array.missing.push_back(fill);
}

void require_filters(hid_t properties, const StoredArray& array) {
  for (int k = 0; k < H5Pget_nfilters(properties); ++k) {
    std::array<char, 64> name{};
    const H5Z_filter_t filter =
        H5Pget_filter2(properties, k, nullptr, nullptr, nullptr, name.size(), name.data(), nullptr);
    if (H5Zfilter_avail(filter) > 0) continue;
    refuse(
        "{} is compressed with HDF5 filter {} '{}', which is not installed. Point "
        "HDF5_PLUGIN_PATH at its plugin, or save the data with gzip",
        array.path, filter, name.data());
  }
}

/// The places where HDF5 looks for a part of a virtual dataset, in its order.
std::vector<fs::path> search_order(const fs::path& part, const fs::path& home) {
  std::vector<fs::path> places;
  if (part.is_absolute()) places.push_back(part);
  const fs::path relative = part.is_absolute() ? part.filename() : part;
  if (const char* prefix = std::getenv("HDF5_VDS_PREFIX")) places.push_back(prefix / relative);
  places.insert(places.end(), {home.parent_path() / relative, relative,
                               fs::canonical(home).parent_path() / relative});
  return places;
}

void find_parts(hid_t dataset, StoredArray& array, int depth);

/// HDF5 reads a missing part as the fill value, which would pass for data.
void find_virtual_parts(hid_t properties, const fs::path& home, StoredArray& array, int depth) {
  constexpr int deepest = 16;
  if (depth > deepest)
    refuse("{} is a virtual dataset whose parts lead in a circle. Save it as an ordinary one",
           array.path);
  std::set<std::pair<fs::path, std::string>> seen;
  std::size_t mappings = 0;
  H5Pget_virtual_count(properties, &mappings);
  for (std::size_t k = 0; k < mappings; ++k) {
    std::array<char, 4096> file{};
    std::array<char, 4096> path{};
    H5Pget_virtual_filename(properties, k, file.data(), file.size());
    H5Pget_virtual_dsetname(properties, k, path.data(), path.size());
    // A name with %b stands for as many parts as exist.
    if (std::strstr(file.data(), "%b") != nullptr || std::strstr(path.data(), "%b") != nullptr)
      continue;
    const std::vector<fs::path> places =
        std::string_view(file.data()) == "." ? std::vector{home} : search_order(file.data(), home);
    const auto found =
        std::ranges::find_if(places, [](const fs::path& p) { return fs::exists(p); });
    if (found == places.end() || object_kind(open_input(*found), path.data()) != H5I_DATASET) {
      refuse("{} is a virtual dataset, and its part {}:{} is missing. Put that file beside '{}'",
             array.path, file.data(), path.data(), home.string());
    }
    if (!seen.emplace(*found, path.data()).second) continue;
    array.parts.push_back(*found);
    find_parts(Id(H5Dopen2(open_input(*found), path.data(), H5P_DEFAULT)), array, depth + 1);
  }
}

void find_parts(hid_t dataset, StoredArray& array, int depth) {
  const Id properties(H5Dget_create_plist(dataset));
  const fs::path home = file_of(dataset);
  if (!fs::equivalent(home, array.file)) array.parts.push_back(home);
  if (H5Pget_layout(properties) == H5D_VIRTUAL) find_virtual_parts(properties, home, array, depth);
  for (int k = 0; k < H5Pget_external_count(properties); ++k) {
    std::array<char, 4096> name{};
    H5Pget_external(properties, k, name.size() - 1, name.data(), nullptr, nullptr);
    array.parts.emplace_back(name.data());
  }
}

void read_storage(hid_t dataset, StoredArray& array) {
  find_parts(dataset, array, 0);
  const Id properties(H5Dget_create_plist(dataset));
  if (H5Pget_layout(properties) != H5D_CHUNKED) return;
  std::vector<hsize_t> chunk(array.shape.size());
  H5Pget_chunk(properties, static_cast<int>(chunk.size()), chunk.data());
  array.chunk.assign(chunk.begin(), chunk.end());
  array.filtered = H5Pget_nfilters(properties) > 0;
  require_filters(properties, array);
}

struct Selection {
  Selection(hid_t dataset, const Box& box) : file(H5Dget_space(dataset)) {
    const std::vector<hsize_t> count = as_hsize(box.count);
    memory = Id(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr));
    if (count.empty()) return;
    H5Sselect_hyperslab(file, H5S_SELECT_SET, as_hsize(box.start).data(), nullptr, count.data(),
                        nullptr);
  }
  Id file;
  Id memory;
};

bool is_ieee_half(hid_t type) {
  std::size_t exponent_bits = 0;
  return H5Tget_class(type) == H5T_FLOAT && H5Tget_size(type) == 2 &&
         H5Tget_fields(type, nullptr, nullptr, &exponent_bits, nullptr, nullptr) >= 0 &&
         exponent_bits == 5;
}

Task reading(const StoredArray& array) {
  return Task::reading(fmt::format("{} in '{}'", array.path, array.file.string()));
}

bool is_missing(const StoredArray& array, double value) {
  return std::ranges::find(array.missing, value) != array.missing.end();
}

}  // namespace

NumberType number_type(hid_t type) {
  if (H5Tget_class(type) != H5T_FLOAT) return NumberType::integer;
  const std::size_t bytes = H5Tget_size(type);
  if (bytes <= 2) return NumberType::float16;
  return bytes <= 4 ? NumberType::float32 : NumberType::float64;
}

StoredArray inspect(hid_t dataset, const fs::path& file, const std::string& path) {
  const Task task = Task::reading(path);
  const Id type = task.own(H5Dget_type(dataset));
  if (!is_numeric(type) && H5Tget_class(type) != H5T_ENUM) {
    refuse("{} holds {}, not real numbers. Name a dataset of real numbers", path,
           H5Tget_class(type) == H5T_COMPOUND ? "complex or other compound values"
                                              : "text or references");
  }
  if (H5Aexists(dataset, "MATLAB_empty") > 0 || text_attribute(dataset, "MATLAB_class") == "char")
    refuse("{} is MATLAB's text or empty array, not real numbers. Name a dataset of real numbers",
           path);
  StoredArray array{.file = file,
                    .path = path,
                    .shape = extents(task.own(H5Dget_space(dataset))),
                    .type = number_type(type)};
  read_storage(dataset, array);
  read_packing(dataset, type, array);
  return array;
}

std::vector<fs::path> linked_files(const fs::path& file) {
  const Id root = open_input(file);
  StoredArray all{.file = file};
  for (const H5L_type_t kind : {H5L_TYPE_HARD, H5L_TYPE_EXTERNAL}) {
    for (const std::string& path : links_of_kind(root, kind)) {
      const Id object(H5Oopen(root, path.c_str(), H5P_DEFAULT));
      if (!object.valid()) continue;
      if (kind == H5L_TYPE_EXTERNAL) all.parts.push_back(file_of(object));
      try {
        if (H5Iget_type(object) == H5I_DATASET) find_parts(object, all, 0);
      } catch (const Error&) {
        continue;  // A broken dataset matters only to a run that reads it.
      }
    }
  }
  return all.parts;
}

Id open(const StoredArray& array) {
  return Task::reading(array.path)
      .own(H5Dopen2(open_input(array.file), array.path.c_str(), H5P_DEFAULT));
}

Index Box::size() const {
  return std::accumulate(count.begin(), count.end(), Index{1}, std::multiplies());
}

void read_box(hid_t dataset, const StoredArray& array, const Box& box, std::span<double> values) {
  const Task task = reading(array);
  const Selection selection(dataset, box);
  const Id type(H5Dget_type(dataset));
  if (is_ieee_half(type)) {  // HDF5 converts these bit by bit.
    const Id native(H5Tcopy(type));
    H5Tset_order(native, H5Tget_order(H5T_NATIVE_FLOAT));
    std::vector<Eigen::half> halves(values.size());
    task(H5Dread(dataset, native, selection.memory, selection.file, H5P_DEFAULT, halves.data()));
    std::ranges::transform(halves, values.begin(), [](Eigen::half h) { return float{h}; });
    return;
  }
  if (array.type == NumberType::float32) {  // And these one at a time, through a buffer.
    const auto floats = std::make_unique_for_overwrite<float[]>(values.size());
    read_box(dataset, array, box, std::span(floats.get(), values.size()));
    widen(floats.get(), values);
    return;
  }
  task(H5Dread(dataset, H5T_NATIVE_DOUBLE, selection.memory, selection.file, H5P_DEFAULT,
               values.data()));
  if (array.unsigned_range == 0) return;
  for (double& value : values) value += value < 0 ? array.unsigned_range : 0;
}

void read_box(hid_t dataset, const StoredArray& array, const Box& box, std::span<float> values) {
  const Selection selection(dataset, box);
  reading(array)(H5Dread(dataset, H5T_NATIVE_FLOAT, selection.memory, selection.file, H5P_DEFAULT,
                         values.data()));
}

void widen(const float* floats, std::span<double> values) {
  std::copy_n(floats, values.size(), values.begin());
}

void write_box(hid_t dataset, const StoredArray& array, const Box& box,
               std::span<const double> values) {
  const Selection selection(dataset, box);
  Task::writing(fmt::format("{} in '{}'", array.path, array.file.string()))(H5Dwrite(
      dataset, H5T_NATIVE_DOUBLE, selection.memory, selection.file, H5P_DEFAULT, values.data()));
}

void mark_missing(const StoredArray& array, std::span<double> values) {
  for (const double missing : array.missing) std::ranges::replace(values, missing, std::nan(""));
}

void unpack(const StoredArray& array, std::span<double> values) {
  for (double& value : values) {
    value = is_missing(array, value) ? netcdf_fill : array.packing.apply(value);
  }
}

}  // namespace divfree::h5
