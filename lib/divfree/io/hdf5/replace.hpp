#pragma once

// These internal functions change the objects of a result without touching any other file.

#include "divfree/io/hdf5/dataset.hpp"
#include "divfree/io/hdf5/relink.hpp"

namespace divfree::h5 {

/// Whether, in a copy of the input, a dataset can simply be overwritten with values of `type`. Its
/// data must lie in that file alone, and either be compressed without loss or have all their space
/// allocated.
[[nodiscard]] bool is_overwritable(const StoredArray& source, NumberType type);

/// Creates a contiguous dataset with all its space allocated, and any missing groups above it.
Id create_dataset(hid_t file, const StoredArray& array);

/// In a copy of the input, makes an empty `target` with the attributes, dimension scales, chunks
/// and lossless compression of `source`. It takes the place of `source` once `successions` have
/// been passed to relink.
void replace_dataset(hid_t file, const StoredArray& source, const StoredArray& target,
                     std::vector<Succession>& successions);

/// In a copy of `input`, removes whatever stands in the way of a new dataset.
void clear_path(hid_t file, const std::filesystem::path& input, const std::string& path);

/// Removes the attributes that declare a valid range. Readers hide values outside that range, and a
/// corrected field may exceed it. A fill value is declared instead.
void drop_valid_range(hid_t dataset);

/// Returns the dimension scales that are attached to one axis of a dataset.
[[nodiscard]] std::vector<Id> scales_of(hid_t dataset, unsigned axis);
/// Returns the dimension scales of one axis of a dataset in a result, ready to be attached or
/// detached. It rewrites each scale's CLASS attribute, since HDF5 leaves identifiers open unless
/// that is exactly as HDF5 writes it.
[[nodiscard]] std::vector<Id> attachable_scales_of(hid_t dataset, unsigned axis);

/// Copies the attributes of `source`, adapted to the type of `target`. Those that refer to other
/// objects are left out.
void copy_dataset_attributes(const StoredArray& source, hid_t dataset, const StoredArray& target);
void copy_attributes(hid_t from, hid_t to);

/// Returns link properties that create missing groups.
[[nodiscard]] Id with_parent_groups();
/// Returns properties for a group or file that track the order of creation, which netCDF needs.
[[nodiscard]] Id ordered_properties(hid_t kind);

}  // namespace divfree::h5
