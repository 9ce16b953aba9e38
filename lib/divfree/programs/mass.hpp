#pragma once

#include <iosfwd>
#include <optional>
#include <string>

#include "divfree/base/error.hpp"
#include "divfree/enforce/mass/enforce_mass.hpp"
#include "divfree/metadata/air_variables.hpp"
#include "divfree/programs/common/options.hpp"

namespace divfree {

/// The options that check_mass and enforce_mass share. docs/mass.md describes them all.
struct MassOptions {
  CommonOptions common;
  std::string density, velocity, momentum;
  /// A number, a NAME with a total for each sample or frame, "first", or for enforce_mass "budget".
  std::string mass;
  AirRequest air;

  /// The NAMEs of the flow, and the option that gave them.
  [[nodiscard]] const std::string& flow() const { return momentum.empty() ? velocity : momentum; }
  [[nodiscard]] std::string flow_option() const {
    return momentum.empty() ? "--velocity" : "--momentum";
  }
};

struct CheckMassOptions : MassOptions {
  std::string source;
  /// A density that does not change, and so only turns a flow alone into a flux of mass.
  std::string steady_density;
  std::string reference, reference_flow;
  std::optional<double> tolerance;
};

struct EnforceMassOptions : MassOptions {
  Bounds bounds;
  MassMethod method = MassMethod::interior;
};

// These two do all the work of their programs. Rank 0 prints to `out`. Collective.
[[nodiscard]] ExitCode check_mass_files(const Comm& world, CheckMassOptions options,
                                        std::ostream& out);
[[nodiscard]] ExitCode enforce_mass_files(const Comm& world, EnforceMassOptions options,
                                          std::ostream& out);

}  // namespace divfree
