#include "divfree/enforce/values/value_summary.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>

#include "divfree/base/error.hpp"

namespace divfree {
namespace {

/// Returns the frame that misses a condition by most, if any misses it by more than rounding.
std::optional<std::size_t> find_worst_miss(const std::vector<EnforcedFrame>& frames,
                                           std::size_t condition) {
  std::optional<std::size_t> worst;
  double largest = 0;
  const bool is_slope = value_condition_names.at(condition) == std::string_view("neumann");
  for (std::size_t f = 0; f < frames.size(); ++f) {
    const double error = frames[f].figures.after.at(condition).value;
    const ValueFigures& figures = frames[f].figures;
    if (error <= std::max(is_slope ? figures.slope_rounding : figures.rounding, largest)) continue;
    largest = error;
    worst = f;
  }
  return worst;
}

std::string explain_miss(std::string_view condition, const Departure& miss,
                         const std::string& frame, const ResolvedGeometry& geometry) {
  const bool is_extrapolated = condition == "boundary" && geometry.grid.location != Location::nodes;
  const char* excuse = "";
  if (is_extrapolated) excuse = ". Off nodes, extrapolation alone explains a miss of second order";
  if (condition == "neumann")
    excuse = ". In the initial values, the difference alone explains a miss of second order";
  return fmt::format(
      "the conditions contradict each other: the {} condition is missed by {:.3g} at ({:.6g}, "
      "{:.6g}, {:.6g}){}. Initial values win, then symmetry, then boundary values{}",
      condition, miss.value, miss.place[0], miss.place[1], miss.place[2],
      frame.empty() ? "" : " in " + frame, excuse);
}

void sum_changes(const std::vector<EnforcedFrame>& frames, ValueSummary& summary) {
  const auto relative = [](double distance, double norm) { return norm > 0 ? distance / norm : 0; };
  double distance = 0;
  double norm = 0;
  for (const EnforcedFrame& frame : frames) {
    summary.changes.push_back(relative(frame.figures.distance, frame.figures.norm));
    distance = std::hypot(distance, frame.figures.distance);
    norm = std::hypot(norm, frame.figures.norm);
    summary.largest_change = std::max(summary.largest_change, frame.figures.largest_change);
  }
  summary.change = relative(distance, norm);
}

}  // namespace

ValueSummary summarise_values(const ByValueCondition<bool>& asked, const ResolvedGeometry& geometry,
                              const std::vector<EnforcedFrame>& frames,
                              const std::function<std::string(std::size_t frame)>& name_frame) {
  ValueSummary summary;
  for (std::size_t k = 0; k < asked.size(); ++k) {
    if (!asked.at(k)) continue;
    ConditionSummary& condition = summary.conditions.at(k).emplace();
    for (const EnforcedFrame& frame : frames) {
      condition.before.push_back(frame.figures.before.at(k).value);
      condition.after.push_back(frame.figures.after.at(k).value);
    }
    const std::optional<std::size_t> worst = find_worst_miss(frames, k);
    if (!worst) continue;
    const Departure& miss = frames[*worst].figures.after.at(k);
    condition.contradiction = miss.place;
    summary.is_exact = false;
    summary.notes.push_back(
        explain_miss(value_condition_names.at(k), miss, name_frame(*worst), geometry));
  }
  const auto without_start = std::ranges::find_if(
      frames, [](const EnforcedFrame& frame) { return frame.figures.lacks_start; });
  if (without_start != frames.end()) {
    summary.is_exact = false;
    summary.notes.push_back(
        fmt::format("the first frame of sample {} has values that are not finite, so its initial "
                    "values are not enforced",
                    without_start->sample));
  }
  for (const int a : geometry.undecided_ends) {
    if (geometry.grid.axes[a].repeated_end) continue;
    summary.notes.push_back(
        fmt::format("the ends of periodic axis {} are taken as distinct points, and are not "
                    "joined. If the last repeats the first, pass {}",
                    geometry.grid.axes[a].letter(), Option{"endpoint", "repeated"}));
  }
  sum_changes(frames, summary);
  return summary;
}

}  // namespace divfree
