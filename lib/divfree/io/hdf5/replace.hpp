#pragma once

// Internal: changing the objects of a result without touching any other file.

#include "divfree/io/hdf5/dataset.hpp"

namespace divfree::h5 {

/// Whether the copy of an input's dataset can simply be overwritten with values of `type`: its
/// data lie in that file alone, unfiltered, and all of them have their space.
[[nodiscard]] bool is_overwritable(const StoredArray& source, NumberType type);

/// Creates a dataset and any groups above it. If `like` is given, it takes that dataset's chunks,
/// limits, fill value and lossless compression; otherwise it is contiguous.
/// Unless it is compressed, it gets all its space at once.
Id create_dataset(hid_t file, const StoredArray& array, hid_t like = H5I_INVALID_HID);

/// In a copy of the input, puts an empty `target` in the place of `source`, with its attributes
/// and dimension scales.
Id replace_dataset(hid_t file, const StoredArray& source, const StoredArray& target);

/// Copies the attributes of `source`, adapted to the type of `target`. Those that refer to other
/// objects are left out.
void copy_dataset_attributes(const StoredArray& source, hid_t dataset, const StoredArray& target);
void copy_attributes(hid_t from, hid_t to);

/// Properties for a group or file that netCDF can read: it needs the order of creation.
[[nodiscard]] Id ordered_properties(hid_t kind);

}  // namespace divfree::h5
