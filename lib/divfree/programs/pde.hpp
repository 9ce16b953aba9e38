#pragma once

#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "divfree/base/error.hpp"
#include "divfree/programs/common/options.hpp"

namespace divfree {

struct PdeOptions {
  CommonOptions common;
  std::string equation, initial, boundary, neumann, reference;
  std::string forcing;  ///< A list such as "f=NAME,g=NAME". A NAME alone is called f.
  std::vector<std::string> parameters;  ///< Each entry is a list such as "a=1,b=2".
  std::optional<double> tolerance;
};

/// Does all that check_pde does. Rank 0 prints to `out`. Collective.
/// @throws Error on every rank if the input is bad or the work fails.
ExitCode check_pde_files(const Comm& world, const PdeOptions& options, std::ostream& out);

}  // namespace divfree
