#pragma once

#include "divfree/base/comm.hpp"
#include "divfree/base/index.hpp"

namespace divfree {

/// Raises the soft limit on open files, commonly 1024, so that this many more fit. Collective.
/// @throws Error if the hard limit is too low.
void allow_open_files(const Comm& world, Index count);

}  // namespace divfree
