#pragma once

// These internal functions describe a dataset, and read and write boxes of it.

#include <span>

#include "divfree/io/hdf5/library.hpp"
#include "divfree/io/stored_field.hpp"

namespace divfree::h5 {

[[nodiscard]] NumberType number_type(hid_t type);

/// Returns everything about a dataset except the meaning of its axes.
/// @throws Error if its values are not real numbers, a filter or a part of it is missing, or a part
///         is not one that `file` may lead to.
[[nodiscard]] StoredArray inspect(hid_t dataset, const std::filesystem::path& file,
                                  const std::string& path);

[[nodiscard]] Id open(const StoredArray& array);

/// A block of a dataset, with its first index and its extent along each axis.
struct Box {
  std::vector<Index> start;
  std::vector<Index> count;
  [[nodiscard]] Index size() const;
};

/// Reads the stored values without applying scale_factor and add_offset.
void read_box(hid_t dataset, const StoredArray& array, const Box& box, std::span<double> values);
void read_box(hid_t dataset, const StoredArray& array, const Box& box, std::span<float> values);
void widen(const float* floats, std::span<double> values);
void write_box(hid_t dataset, const StoredArray& array, const Box& box,
               std::span<const double> values);

/// Turns the stored values that mean "no data" into NaN.
void mark_missing(const StoredArray& array, std::span<double> values);
/// Applies scale_factor and add_offset. Values that mean "no data" become netcdf_fill instead.
void unpack(const StoredArray& array, std::span<double> values);
/// Makes stored values mean the same in a result, which has no integers and no valid range.
void adapt_to_result(const StoredArray& array, std::span<double> values);

}  // namespace divfree::h5
