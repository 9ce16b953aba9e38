#pragma once

#include <iosfwd>
#include <optional>

#include "divfree/base/error.hpp"
#include "divfree/enforce/mass.hpp"
#include "divfree/programs/common/options.hpp"

namespace divfree {

struct MassOptions {
  CommonOptions common;
  std::string density, velocity, momentum;
  /// A number, a NAME with a total for each sample or frame, "first", or for enforce_mass "budget".
  std::string mass;
};

struct CheckMassOptions : MassOptions {
  std::string reference;
  std::optional<double> tolerance;
};

struct EnforceMassOptions : MassOptions {
  Bounds bounds;
  MassMethod method = MassMethod::interior;
};

// All that check_mass and enforce_mass do. Rank 0 prints to `out`. Collective.
[[nodiscard]] ExitCode check_mass_files(const Comm& world, CheckMassOptions options,
                                        std::ostream& out);
[[nodiscard]] ExitCode enforce_mass_files(const Comm& world, EnforceMassOptions options,
                                          std::ostream& out);

}  // namespace divfree
