#include "divfree/check/mass/targets.hpp"

#include "divfree/base/error.hpp"
#include "divfree/check/mass/time_integral.hpp"

namespace divfree {

std::vector<double> budget_targets(std::span<const double> times,
                                   std::span<const BudgetEntry> frames) {
  std::vector<double> outflows;
  for (const BudgetEntry& frame : frames) {
    if (frame.obstacle_checksum != frames[0].obstacle_checksum) {
      refuse(
          "the mask or solid moves, and the budget knows only the flux through sides at rest. Give "
          "{} the totals",
          Option{"mass"});
    }
    outflows.push_back(frame.outflow);
  }
  std::vector<double> targets;
  for (const double lost : integrate_in_time(times, outflows).values)
    targets.push_back(frames[0].total - lost);
  return targets;
}

}  // namespace divfree
