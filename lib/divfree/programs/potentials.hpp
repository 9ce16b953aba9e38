#pragma once

#include <iosfwd>

#include "divfree/base/error.hpp"
#include "divfree/programs/common/options.hpp"

namespace divfree {

struct ReconstructOptions {
  CommonOptions common;
  bool gradient = false;
  bool vorticity = false;
  std::string name = "velocity";
};

struct DecomposeOptions {
  CommonOptions common;
  std::string name;  ///< A group for the parts.
};

// All that reconstruct_curl and decompose_field do. Rank 0 prints to `out`. Collective.
[[nodiscard]] ExitCode reconstruct_files(const Comm& world, ReconstructOptions options,
                                         std::ostream& out);
[[nodiscard]] ExitCode decompose_files(const Comm& world, const DecomposeOptions& options,
                                       std::ostream& out);

}  // namespace divfree
