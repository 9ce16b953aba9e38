#include "divfree/programs/reach_report.hpp"

namespace divfree {

void report_reach(Report& report, std::span<const Reach> frames) {
  const Reach worst = std::ranges::max(frames, {}, &Reach::unreached);
  const double regions = std::ranges::max(frames, {}, &Reach::regions).regions;
  report.set("unreached.count", static_cast<Index>(worst.unreached));
  report.set("unreached.share", worst.unreached == 0 ? 0 : worst.unreached / worst.counted);
  report.set("unreached.regions", static_cast<Index>(regions));
  if (worst.unreached == 0) return;
  report.line("Unreached",
              std::string("{unreached.count} values, or {unreached.share:%}, are in no balance") +
                  (regions > 0 ? "; whole regions among them: {unreached.regions}" : ""));
}

}  // namespace divfree
