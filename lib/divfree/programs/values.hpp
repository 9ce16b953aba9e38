#pragma once

#include <iosfwd>
#include <optional>

#include "divfree/base/error.hpp"
#include "divfree/enforce/values/value_conditions.hpp"
#include "divfree/programs/common/options.hpp"

namespace divfree {

struct ValuesOptions {
  CommonOptions common;
  ValueSpec values;
  std::optional<double> max_change;
  bool skip_bad_frames = false;
};

/// Does all that enforce_values does. Rank 0 prints to `out`. Collective.
/// @throws Error on every rank, leaving no output, if the input is bad or the work fails.
[[nodiscard]] ExitCode enforce_values_in_files(const Comm& world, const ValuesOptions& options,
                                               std::ostream& out);

}  // namespace divfree
