#pragma once

// This internal function completes the replacement of datasets within a file.

#include "divfree/io/hdf5/library.hpp"

namespace divfree::h5 {

/// A dataset, and the dataset in the same file that is to take its place.
struct Succession {
  Id old;
  Id successor;
};

/// Points every hard link and object reference of a file from each old dataset to its successor.
void relink(hid_t file, const std::vector<Succession>& successions);

}  // namespace divfree::h5
