#pragma once

// This internal function makes a new dataset readable by the tool that wrote the file.

#include "divfree/io/hdf5/dataset.hpp"

namespace divfree::h5 {

/// Gives `target` the MATLAB class or the dimension scales that `model`, in the same file, has.
/// Without scales netCDF would match its axes by length, and so transpose a square grid.
void label_like(hid_t file, const StoredArray& target, const StoredArray& model);

}  // namespace divfree::h5
