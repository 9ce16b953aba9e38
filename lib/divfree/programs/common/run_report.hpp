#pragma once

#include <string>
#include <vector>

#include "divfree/io/report/report.hpp"
#include "divfree/run/frame_loop.hpp"

// The parts of a report that are about the run itself, and so are the same in every program.

namespace divfree {

/// `frames_noun` is what the report calls the things that the groups share out.
void report_ranks(Report& report, int ranks, const Grouping& groups,
                  const std::string& frames_noun);

/// Sets the estimate of the memory on each rank, which has a line only if it `is_shown`.
void report_memory(Report& report, double array_bytes, bool is_shown);

/// Says how many frames an interrupted run had done.
void report_resumed(Report& report, Index frames, const std::string& frames_noun);

/// Sets the columns that say which frame each row of the table is of.
void report_frame_columns(Report& report, const std::vector<InputField>& inputs,
                          const std::vector<FrameId>& frames, bool names_groups);

/// Ends a report with the slowest rank's times, the advice, and any PETSc options that went unused.
/// Collective.
void close_report(Report& report, const Comm& world, const Seconds& seconds,
                  const std::vector<std::string>& advice);

}  // namespace divfree
