#include "divfree/io/hdf5/dataset.hpp"

#include <cmath>
#include <numeric>

#include <Eigen/Core>

#include "divfree/io/documents/view.hpp"
#include "divfree/io/hdf5/parts.hpp"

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
  const Variable variable{
      .text = [&](const std::string& name) { return text_attribute(dataset, name).value_or(""); },
      .numbers = [&](const std::string& name) { return numeric_attribute(dataset, name); }};
  StoredType stored{
      .kind = array.type,
      .bits = 8 * static_cast<int>(H5Tget_size(type)),
      .is_signed = H5Tget_class(type) != H5T_INTEGER || H5Tget_sign(type) != H5T_SGN_NONE};
  double fill = 0;
  H5Pget_fill_value(Id(H5Dget_create_plist(dataset)), H5T_NATIVE_DOUBLE, &fill);
  stored.is_netcdf = fill == default_fill(stored) || H5Aexists(dataset, "_Netcdf4Coordinates") > 0;
  array.unsigned_range = unsigned_range(variable, stored);
  array.missing = MissingValues(variable, stored);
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

void read_storage(hid_t dataset, StoredArray& array) {
  array.parts = readable_parts(dataset, array.file, array.path);
  const Id properties(H5Dget_create_plist(dataset));
  if (H5Pget_layout(properties) != H5D_CHUNKED) return;
  std::vector<hsize_t> chunk(array.shape.size());
  H5Pget_chunk(properties, static_cast<int>(chunk.size()), chunk.data());
  array.chunk.assign(chunk.begin(), chunk.end());
  array.filtered = H5Pget_nfilters(properties) > 0;
  require_filters(properties, array);
}

struct Selection {
  Selection(hid_t dataset, const StoredArray& array, const Box& box) : file(H5Dget_space(dataset)) {
    const std::vector<hsize_t> count = as_hsize(box.count);
    memory = Id(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr));
    if (count.empty()) return;
    if (count.size() > extents(file).size()) {
      select_steps(array.shape[1], box);
      return;
    }
    H5Sselect_hyperslab(file, H5S_SELECT_SET, as_hsize(box.start).data(), nullptr, count.data(),
                        nullptr);
  }

  /// The box's first two axes are steps and rows, where the dataset has its steps end to end.
  void select_steps(Index rows_per_step, const Box& box) const {
    std::vector<Index> start(box.start.begin() + 1, box.start.end());
    const std::vector<Index> block(box.count.begin() + 1, box.count.end());
    std::vector<Index> strides = block;
    std::vector<Index> blocks(block.size(), 1);
    start[0] += box.start[0] * rows_per_step;
    strides[0] = rows_per_step;
    blocks[0] = box.count[0];
    H5Sselect_hyperslab(file, H5S_SELECT_SET, as_hsize(start).data(), as_hsize(strides).data(),
                        as_hsize(blocks).data(), as_hsize(block).data());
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

StatusCheck reading(const StoredArray& array) {
  return StatusCheck::reading(fmt::format("{} in '{}'", array.path, array.file.string()));
}

}  // namespace

NumberType number_type(hid_t type) {
  if (H5Tget_class(type) != H5T_FLOAT) return NumberType::integer;
  const std::size_t bytes = H5Tget_size(type);
  if (bytes <= 2) return NumberType::float16;
  return bytes <= 4 ? NumberType::float32 : NumberType::float64;
}

StoredArray inspect(hid_t dataset, const fs::path& file, const std::string& path) {
  const StatusCheck check = StatusCheck::reading(path);
  const Id type = check.own(H5Dget_type(dataset));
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
                    .shape = extents(check.own(H5Dget_space(dataset))),
                    .type = number_type(type)};
  read_storage(dataset, array);
  read_packing(dataset, type, array);
  return array;
}

Id open(const StoredArray& array) {
  return StatusCheck::reading(array.path)
      .own(H5Dopen2(open_input(array.file), array.path.c_str(), H5P_DEFAULT));
}

Index Box::size() const {
  return std::accumulate(count.begin(), count.end(), Index{1}, std::multiplies());
}

void read_box(hid_t dataset, const StoredArray& array, const Box& box, std::span<double> values) {
  if (documents::read_from_view(array, box, values)) return;
  const StatusCheck check = reading(array);
  const Selection selection(dataset, array, box);
  const Id type(H5Dget_type(dataset));
  if (is_ieee_half(type)) {  // HDF5's own conversion of float16 goes bit by bit, which is slow.
    const Id native(H5Tcopy(type));
    H5Tset_order(native, H5Tget_order(H5T_NATIVE_FLOAT));
    std::vector<Eigen::half> halves(values.size());
    check(H5Dread(dataset, native, selection.memory, selection.file, H5P_DEFAULT, halves.data()));
    std::ranges::transform(halves, values.begin(), [](Eigen::half h) { return float{h}; });
    return;
  }
  // HDF5 would convert float32 one value at a time, through a buffer, which is slow.
  if (array.type == NumberType::float32) {
    const auto floats = std::make_unique_for_overwrite<float[]>(values.size());
    read_box(dataset, array, box, std::span(floats.get(), values.size()));
    widen(floats.get(), values);
    return;
  }
  check(H5Dread(dataset, H5T_NATIVE_DOUBLE, selection.memory, selection.file, H5P_DEFAULT,
                values.data()));
  if (array.unsigned_range == 0) return;
  for (double& value : values) value += value < 0 ? array.unsigned_range : 0;
}

void read_box(hid_t dataset, const StoredArray& array, const Box& box, std::span<float> values) {
  if (documents::read_from_view(array, box, values)) return;
  const Selection selection(dataset, array, box);
  reading(array)(H5Dread(dataset, H5T_NATIVE_FLOAT, selection.memory, selection.file, H5P_DEFAULT,
                         values.data()));
}

void widen(const float* floats, std::span<double> values) {
  std::copy_n(floats, values.size(), values.begin());
}

void write_box(hid_t dataset, const StoredArray& array, const Box& box,
               std::span<const double> values) {
  const Selection selection(dataset, array, box);
  StatusCheck::writing(fmt::format("{} in '{}'", array.path, array.file.string()))(H5Dwrite(
      dataset, H5T_NATIVE_DOUBLE, selection.memory, selection.file, H5P_DEFAULT, values.data()));
}

void mark_missing(const StoredArray& array, std::span<double> values) {
  if (array.missing.is_empty()) return;
  std::ranges::replace_if(
      values, [&](double value) { return array.missing.contains(value); }, std::nan(""));
}

void unpack(const StoredArray& array, std::span<double> values) {
  for (double& value : values)
    value = array.missing.contains(value) ? netcdf_fill : array.packing.apply(value);
}

void adapt_to_result(const StoredArray& array, std::span<double> values) {
  const MissingValues& missing = array.missing;
  if (array.type == NumberType::integer) {
    unpack(array, values);
  } else if (missing.has_range()) {
    std::ranges::replace_if(
        values, [&](double v) { return missing.contains(v); }, missing.fill);
  }
}

}  // namespace divfree::h5
