#pragma once

#include <string>
#include <vector>

#include "divfree/check/figures/frame_figures.hpp"
#include "divfree/programs/mass/inputs.hpp"

namespace divfree::mass {

using CheckedRow = FrameRow<CheckedFrame>;
using RowsBySample = std::vector<std::vector<const CheckedRow*>>;

/// Plots a check that counts towards the verdict, with its floor and the tolerance, for the sample
/// that has its worst frame. `topic` is the check's name.
[[nodiscard]] Plot plot_finding(const Job& job, const RowsBySample& samples,
                                const std::string& topic, const MassFinding& finding,
                                double tolerance);

/// Plots the mass of every sample.
[[nodiscard]] Plot plot_mass(const Job& job, const RowsBySample& samples,
                             const std::string& density);

}  // namespace divfree::mass
