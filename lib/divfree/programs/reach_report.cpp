#include "divfree/programs/reach_report.hpp"

#include <string>

#include "divfree/programs/figures_report.hpp"

namespace divfree {

void report_reach(Report& report, std::span<const Reach> frames) {
  Reach worst;
  for (const Reach& frame : frames) worst = worse_reach(worst, frame);
  NamedFigures figures;
  add_reach(figures, worst);
  set_figures(report, figures);
  if (worst.unreached == 0) return;
  report.line("Unreached",
              std::string("{unreached.count} values, or {unreached.share:%}, are in no balance") +
                  (worst.regions > 0 ? "; whole regions among them: {unreached.regions}" : ""));
}

}  // namespace divfree
