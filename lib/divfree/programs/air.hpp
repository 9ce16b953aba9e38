#pragma once

// check_mass and enforce_mass for an atmosphere, whose layers count by their mass of air.

#include <iosfwd>

#include "divfree/programs/mass.hpp"

namespace divfree {

/// Whether the run is about dry air, or about a tracer on levels. If the options name no field, the
/// input's record completes them. Collective.
[[nodiscard]] bool is_about_air(const Comm& world, MassOptions& options);

// Rank 0 prints to `out`. Collective.
[[nodiscard]] ExitCode check_air_files(const Comm& world, CheckMassOptions options,
                                       std::ostream& out);
[[nodiscard]] ExitCode enforce_air_files(const Comm& world, EnforceMassOptions options,
                                         std::ostream& out);

}  // namespace divfree
