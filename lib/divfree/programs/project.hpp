#pragma once

#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "divfree/base/error.hpp"
#include "divfree/check/spreading_choice.hpp"
#include "divfree/operators/norm.hpp"
#include "divfree/programs/common/options.hpp"

namespace divfree {

/// The options of project_divfree. A text is a NAME, and is empty if the option was not given.
struct ProjectOptions {
  CommonOptions common;
  std::optional<Norm> norm;
  Spread spread = Spread::automatic;
  double tolerance = 1e-10;
  bool balance = false;
  std::string boundary_values;  ///< This one may also be a formula.
  std::string reference;
  std::string density, source, weight;
  /// Which of "reference" and "boundary-values" are physical although the field is scaled.
  std::vector<std::string> unscaled;
  std::optional<double> max_change;
  /// Whether to go on although another reading of the input fits far better.
  bool force = false;
  bool skip_bad_frames = false;
  bool save_multiplier = false;
};

/// Does all the work of project_divfree. Rank 0 prints to `out`. Collective.
/// @throws Error on every rank, leaving no output, if the input is bad or the work fails.
[[nodiscard]] ExitCode project_files(const Comm& world, const ProjectOptions& options,
                                     std::ostream& out);

}  // namespace divfree
