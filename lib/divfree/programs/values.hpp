#pragma once

#include <iosfwd>
#include <optional>

#include "divfree/base/error.hpp"
#include "divfree/programs/common/options.hpp"

namespace divfree {

struct ValuesOptions {
  CommonOptions common;
  std::string boundary, initial, symmetry;
  /// How far the blends reach, as parts of the box and of the whole series.
  double blend = 0.25;
  double blend_time = 0.25;
  /// The components are no vector, although there is one for each axis.
  bool scalars = false;
  std::optional<double> max_change;
  bool skip_bad_frames = false;
};

/// All that enforce_values does. Rank 0 prints to `out`. Collective.
/// @throws Error on every rank, leaving no output, if the input is bad or the work fails.
[[nodiscard]] ExitCode enforce_values_in_files(const Comm& world, const ValuesOptions& options,
                                               std::ostream& out);

}  // namespace divfree
