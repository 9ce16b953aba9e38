#pragma once

#include <vector>

#include "divfree/check/orbit_figures.hpp"
#include "divfree/io/report/report.hpp"
#include "divfree/programs/polar.hpp"
#include "divfree/run/frame_row.hpp"

namespace divfree::polar {

void report_settings(Report& report, const PolarOptions& options);

/// Sets each figure for every sample, and shows the worst.
void report_orbits(Report& report, const std::vector<FrameRow<OrbitFigures>>& rows,
                   const std::vector<InputField>& inputs, const PolarOptions& options);

}  // namespace divfree::polar
