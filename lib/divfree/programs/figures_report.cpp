#include "divfree/programs/figures_report.hpp"

#include <variant>

namespace divfree {

void set_figures(Report& report, const NamedFigures& figures) {
  for (const auto& figure : figures)
    std::visit([&](const auto& value) { report.set(figure.first, value); }, figure.second);
}

void add_notes(Report& report, const std::vector<std::string>& notes) {
  for (const std::string& note : notes) report.note(note);
}

}  // namespace divfree
