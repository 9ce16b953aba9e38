#pragma once

#include "divfree/run/frame_loop.hpp"

namespace divfree {

/// Ends a report with the slowest rank's times, the advice, and any PETSc options that went unused.
/// Collective.
void close_report(Report& report, const Comm& world, const Seconds& seconds,
                  const std::vector<std::string>& advice);

}  // namespace divfree
