#pragma once

#include <iosfwd>
#include <string>

#include "divfree/base/error.hpp"
#include "divfree/programs/common/options.hpp"

namespace divfree {

struct ReconstructOptions {
  CommonOptions common;
  bool gradient = false;
  bool vorticity = false;
  std::string name = "velocity";  ///< Where the field is written.
};

struct DecomposeOptions {
  CommonOptions common;
  std::string name;  ///< The group that the parts are written to.
};

// These do all the work of reconstruct_curl and decompose_field. Rank 0 prints to `out`. Both are
// collective.

[[nodiscard]] ExitCode reconstruct_files(const Comm& world, ReconstructOptions options,
                                         std::ostream& out);
[[nodiscard]] ExitCode decompose_files(const Comm& world, const DecomposeOptions& options,
                                       std::ostream& out);

}  // namespace divfree
