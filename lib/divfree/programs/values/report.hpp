#pragma once

#include <string>
#include <vector>

#include "divfree/enforce/values/value_summary.hpp"
#include "divfree/io/report/report.hpp"

namespace divfree::values {

/// Words the summary. `skipped` names the frames that were left as they are.
void report_summary(Report& report, const ValueSummary& summary,
                    const std::vector<std::string>& skipped);

}  // namespace divfree::values
