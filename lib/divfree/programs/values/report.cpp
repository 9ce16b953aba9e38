#include "divfree/programs/values/report.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

namespace divfree::values {
namespace {

void report_condition(Report& report, const std::string& name, const ConditionSummary& condition) {
  report.set("frames." + name + ".before", condition.before);
  report.set("frames." + name + ".after", condition.after);
  report.set(name + ".before", std::ranges::max(condition.before));
  report.set(name + ".after", std::ranges::max(condition.after));
  report.line(static_cast<char>(std::toupper(name[0])) + name.substr(1),
              fmt::format("largest error {{{0}.before}} before, {{{0}.after}} after", name));
  if (const auto& place = condition.contradiction)
    report.set(name + ".contradiction", std::vector(place->begin(), place->end()));
}

}  // namespace

void report_summary(Report& report, const ValueSummary& summary,
                    const std::vector<std::string>& skipped) {
  for (std::size_t k = 0; k < value_condition_names.size(); ++k) {
    if (summary.conditions.at(k))
      report_condition(report, value_condition_names.at(k), *summary.conditions.at(k));
  }
  for (const std::string& note : summary.notes) report.note(note);
  report.set("exact", summary.is_exact);
  report.set("skipped", skipped);
  if (!skipped.empty()) report.line("Skipped", "{skipped}");
  report.set("frames.change", summary.changes);
  report.set("change", summary.change);
  report.set("largest_change", summary.largest_change);
  report.set("worst.change.value", std::ranges::max(summary.changes));
  report.line("Change", "{change:%} of the field, and at most {largest_change} in a value");
}

}  // namespace divfree::values
