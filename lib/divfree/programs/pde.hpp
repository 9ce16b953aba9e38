#pragma once

#include <iosfwd>

#include "divfree/base/error.hpp"
#include "divfree/programs/common/options.hpp"

namespace divfree {

struct PdeOptions {
  CommonOptions common;
  std::string equation, initial, boundary, reference;
  std::vector<std::string> parameters;  ///< Each as in "a=1,b=2".
  std::optional<double> tolerance;
};

/// The whole of check_pde. Rank 0 prints to `out`. Collective.
ExitCode check_pde_files(const Comm& world, const PdeOptions& options, std::ostream& out);

}  // namespace divfree
