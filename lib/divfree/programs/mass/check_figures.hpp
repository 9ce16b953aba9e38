#pragma once

#include "divfree/check/figures/figure_table.hpp"
#include "divfree/programs/common/job.hpp"

namespace divfree::mass {

/// Puts the figures that get no verdict into the report, and prints how the main ones start and end
/// in the first sample. `last_row` is that sample's last row of the table.
void report_figures(Job& job, const FigureTable& table, std::size_t last_row,
                    bool has_more_samples);

}  // namespace divfree::mass
