#pragma once

// Internal: the coordinates of a file that holds only some of the input's frames.

#include "divfree/io/hdf5/dataset.hpp"

namespace divfree::h5 {

/// Copies a box of a dataset, with its type and attributes, to the same path in `file`, unless
/// that is taken. An empty box takes all. The dataset must have passed `inspect`.
Id copy_excerpt(hid_t dataset, const std::string& path, const Box& box, hid_t file);

/// Gives `target`, which holds `box` of `source`, the matching parts of its dimension scales.
/// @throws Error if one is stored in a file that the file of `source` may not lead to.
void copy_scales(hid_t source, const Box& box, hid_t target, hid_t file);

}  // namespace divfree::h5
