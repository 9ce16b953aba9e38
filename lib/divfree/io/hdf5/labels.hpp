#pragma once

// These internal functions make a new dataset readable by the tool that wrote the file.

#include "divfree/io/hdf5/dataset.hpp"

namespace divfree::h5 {

/// Gives `target` the MATLAB class or the dimension scales that `model`, in the same file, has.
/// Without scales netCDF would match its axes by length, and so transpose a square grid.
void label_like(hid_t file, const StoredArray& target, const StoredArray& model);

/// Gives `target` those scales in a new file, which holds only `box` of `model`.
void label_like_excerpt(hid_t file, const StoredArray& target, const StoredArray& model,
                        const Box& box);

}  // namespace divfree::h5
