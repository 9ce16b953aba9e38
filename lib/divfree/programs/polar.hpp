#pragma once

#include <iosfwd>
#include <optional>
#include <string>

#include "divfree/base/error.hpp"
#include "divfree/programs/common/options.hpp"

namespace divfree {

struct PolarOptions {
  CommonOptions common;
  /// The NAME of the trajectory. If both are empty, it is looked for under its usual names.
  std::string radius, position;
  /// Each of these is numbers or a NAME, with one value for all samples or one for each.
  std::string angular_momentum, phi0;
  /// If it is empty, it becomes "nearest" for positions and "radius" for radii.
  std::string keep;
  double mass = 1;
  /// G M of the central body. It is needed only to report the drift of the energy.
  std::optional<double> mu;
};

/// Does all that reparam_polar does. Rank 0 prints to `out`. Collective.
/// @throws Error on every rank, leaving no output, if the input is bad or the work fails.
[[nodiscard]] ExitCode reparam_files(const Comm& world, PolarOptions options, std::ostream& out);

}  // namespace divfree
