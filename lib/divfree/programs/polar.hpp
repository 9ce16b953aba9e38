#pragma once

#include <iosfwd>
#include <optional>

#include "divfree/base/error.hpp"
#include "divfree/programs/common/options.hpp"

namespace divfree {

struct PolarOptions {
  CommonOptions common;
  std::string radius, position;
  /// Numbers or a NAME: one value, or one for each sample.
  std::string angular_momentum, phi0;
  /// By default "nearest" for positions, and "radius" for radii.
  std::string keep;
  double mass = 1;
  std::optional<double> mu;
};

/// All that reparam_polar does. Rank 0 prints to `out`. Collective.
/// @throws Error on every rank, leaving no output, if the input is bad or the work fails.
[[nodiscard]] ExitCode reparam_files(const Comm& world, PolarOptions options, std::ostream& out);

}  // namespace divfree
