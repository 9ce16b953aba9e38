#pragma once

// These internal functions copy coordinates into a file that holds only some of the input's frames.

#include "divfree/io/hdf5/dataset.hpp"

namespace divfree::h5 {

/// Copies a box of a dataset, with its type and attributes, to the same path in `file`, unless that
/// path exists. An empty box stands for the whole dataset. The dataset must have passed `inspect`.
Id copy_excerpt(hid_t dataset, const std::string& path, const Box& box, hid_t file);

/// Copies some entries of the dimension scales of one axis of `source`, and returns the copies.
/// @throws Error if a scale is stored in a file that require_within_link_root does not allow.
[[nodiscard]] std::vector<Id> copy_scales_of(hid_t source, unsigned axis, Range entries,
                                             hid_t file);

/// Gives `target`, which holds `box` of `source`, the matching parts of all its dimension scales.
void copy_scales(hid_t source, const Box& box, hid_t target, hid_t file);

}  // namespace divfree::h5
