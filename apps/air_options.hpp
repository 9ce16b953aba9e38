#pragma once

#include "command_line.hpp"
#include "divfree/programs/air.hpp"

namespace divfree {

/// Declares the options for an atmosphere, which check_mass and enforce_mass share.
inline void add_air_options(CommandLine& line, AirRequest& air) {
  line.section("Mass of air");
  line.flag("--dry-air", air.dry_air,
            "Takes the total of dry air, and each forecast's initial one");
  line.text("--surface-pressure", "NAME", air.surface_pressure,
            "The surface pressure, if it has no usual name");
  line.text("--humidity", "NAME,...", air.humidity,
            "The specific humidity and any other water, or one dataset for each layer");
  line.text("--levels", "A,B|NAME", air.levels,
            "The coefficients of the interfaces, p = A + B ps; or the pressures or sigmas");
}

}  // namespace divfree
