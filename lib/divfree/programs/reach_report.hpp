#pragma once

#include <span>

#include "divfree/check/reach.hpp"
#include "divfree/io/report/report.hpp"

namespace divfree {

/// Reports the values that no balance reaches, in the frame that has the most.
void report_reach(Report& report, std::span<const Reach> frames);

}  // namespace divfree
