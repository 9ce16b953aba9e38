#pragma once

#include <string>
#include <utility>
#include <vector>

#include "divfree/check/named_figures.hpp"
#include "divfree/io/report/report.hpp"
#include "divfree/run/frame_row.hpp"

// From a run's rows to a summary of the core, and from that to the report.

namespace divfree {

/// The figures alone, which is what a summary takes.
template <class Figures>
[[nodiscard]] std::vector<Figures> figures_of(std::vector<FrameRow<Figures>> rows) {
  std::vector<Figures> figures;
  figures.reserve(rows.size());
  for (FrameRow<Figures>& row : rows) figures.push_back(std::move(row.figures));
  return figures;
}

void set_figures(Report& report, const NamedFigures& figures);
void add_notes(Report& report, const std::vector<std::string>& notes);

}  // namespace divfree
