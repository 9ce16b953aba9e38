#pragma once

// Internal: changing the objects of a result without touching any other file.

#include "divfree/io/hdf5/dataset.hpp"
#include "divfree/io/hdf5/relink.hpp"

namespace divfree::h5 {

/// Whether the copy of an input's dataset can simply be overwritten with values of `type`: its
/// data lie in that file alone, and are either compressed without loss or have all their space.
[[nodiscard]] bool is_overwritable(const StoredArray& source, NumberType type);

/// Creates a contiguous dataset with all its space, and any groups above it.
Id create_dataset(hid_t file, const StoredArray& array);

/// In a copy of the input, makes an empty `target` with the attributes, dimension scales, chunks
/// and lossless compression of `source`. It takes that one's place once `successions` are relinked.
void replace_dataset(hid_t file, const StoredArray& source, const StoredArray& target,
                     std::vector<Succession>& successions);

/// In a copy of `input`, removes whatever stands in the way of a new dataset.
void clear_path(hid_t file, const std::filesystem::path& input, const std::string& path);

/// Readers hide values outside a declared range, which a corrected field may leave.
void drop_valid_range(hid_t dataset);

[[nodiscard]] std::vector<Id> scales_of(hid_t dataset, unsigned axis);
/// The same in a result, ready to be attached or detached. HDF5 leaves identifiers open unless a
/// scale's CLASS is exactly as it writes it, so that is written again.
[[nodiscard]] std::vector<Id> attachable_scales_of(hid_t dataset, unsigned axis);

/// Copies the attributes of `source`, adapted to the type of `target`. Those that refer to other
/// objects are left out.
void copy_dataset_attributes(const StoredArray& source, hid_t dataset, const StoredArray& target);
void copy_attributes(hid_t from, hid_t to);

/// Link properties that create missing groups.
[[nodiscard]] Id with_parent_groups();
/// Properties for a group or file that netCDF can read: it needs the order of creation.
[[nodiscard]] Id ordered_properties(hid_t kind);

}  // namespace divfree::h5
