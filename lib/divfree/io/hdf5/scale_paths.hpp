#pragma once

#include <string>

#include "divfree/io/hdf5/library.hpp"

namespace divfree::h5 {

/// The path of an object that was reached through a reference, as a dimension scale is. It is empty
/// if the object has none. `path_of` would search the whole file on every call, while this
/// remembers what one search has found.
[[nodiscard]] std::string path_of_referenced(hid_t object);

}  // namespace divfree::h5
