#include "divfree/enforce/mass/repair_figures.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "divfree/arrays/totals.hpp"
#include "divfree/base/option.hpp"

namespace divfree {
namespace {

double relative(double amount, double scale) { return scale > 0 ? amount / scale : amount; }

void measure_moved_mass(const Slab& density, const Slab& volumes, Bounds bounds, const Slab& result,
                        RepairFigures& figures) {
  const double margin = margin_of_bounds(density, volumes, bounds);
  std::array<double, 2> sums{};
  auto& [moved, spilled] = sums;
  for (Index p = 0; p < density.size(); ++p) {
    if (volumes.values()[p] == 0) continue;
    const double before = std::clamp(density.values()[p], bounds.low, bounds.high);
    const double amount = volumes.values()[p] * std::abs(result.values()[p] - before);
    moved += amount;
    if (std::min(before - bounds.low, bounds.high - before) <= margin) spilled += amount;
  }
  density.comm().sum_each(sums);
  figures.moved_mass = moved;
  figures.spilled_mass = spilled;
}

void compare_values(const Slab& density, const Slab& volumes, Bounds bounds, const Slab& result,
                    RepairFigures& figures) {
  std::array<double, 4> sums{};
  auto& [squared_change, squared_size, at_bounds, off_bounds] = sums;
  for (Index p = 0; p < density.size(); ++p) {
    if (volumes.values()[p] == 0) continue;
    const double before = density.values()[p];
    const double after = result.values()[p];
    squared_change += (after - before) * (after - before);
    squared_size += before * before;
    at_bounds += after <= bounds.low || after >= bounds.high ? 1 : 0;
    const bool has_left = (before <= bounds.low && after > bounds.low) ||
                          (before >= bounds.high && after < bounds.high);
    off_bounds += has_left ? 1 : 0;
  }
  density.comm().sum_each(sums);
  figures.squared_change = squared_change;
  figures.squared_size = squared_size;
  figures.at_bounds = static_cast<Index>(at_bounds);
  figures.off_bounds = static_cast<Index>(off_bounds);
}

}  // namespace

double RepairFigures::drift_before() const {
  return relative(std::abs(mass_before - target), scale);
}

double RepairFigures::drift_after() const { return relative(std::abs(mass_after - target), scale); }

double RepairFigures::spilled() const {
  // The total itself is only promised to 1e-13, so any less than that is rounding.
  return spilled_mass > 1e-13 * scale ? spilled_mass / moved_mass : 0;
}

RepairFigures measure_repair(const Slab& density, const Slab& volumes, const MassGoal& goal,
                             double mass_before, const Slab& result,
                             const std::function<void()>& round_result) {
  RepairFigures figures{.mass_before = mass_before, .target = goal.total};
  // Rounding also moves values at a bound, and must not be taken for a spill.
  measure_moved_mass(density, volumes, goal.bounds, result, figures);
  round_result();
  const Totals after = integrate(result, volumes);
  figures.mass_after = after.sum;
  figures.scale = std::max(std::abs(goal.total), after.magnitude);
  compare_values(density, volumes, goal.bounds, result, figures);
  return figures;
}

RepairSummary summarise_repairs(std::span<const RepairFigures> frames, MassMethod method) {
  RepairSummary summary;
  double squared_change = 0;
  double squared_size = 0;
  double spilled_of_total = 0;
  Index spilling_frames = 0;
  for (const RepairFigures& frame : frames) {
    summary.drift_before = std::max(summary.drift_before, frame.drift_before());
    summary.drift_after = std::max(summary.drift_after, frame.drift_after());
    summary.at_bounds += frame.at_bounds;
    summary.off_bounds += frame.off_bounds;
    summary.spilled = std::max(summary.spilled, frame.spilled());
    squared_change += frame.squared_change;
    squared_size += frame.squared_size;
    spilling_frames += frame.spilled() > 0 ? 1 : 0;
    if (frame.scale > 0)
      spilled_of_total = std::max(spilled_of_total, frame.spilled_mass / frame.scale);
  }
  // Any change to a field of zeros counts as a change of all of it.
  if (squared_change > 0)
    summary.change = squared_size > 0 ? std::sqrt(squared_change / squared_size) : 1;
  if (method != MassMethod::interior || spilling_frames == 0) return summary;
  summary.spill_note = fmt::format(
      "in {} of {} frames the values between the bounds could not take the whole correction, so up "
      "to {:.3g}% of it ({:.3g}% of the total) was spread over places at a bound, such as a pure "
      "phase or dry land. To keep those as they are, correct after every step of the model, while "
      "the drift is small, or move the interface first. Check also {}, {} and {}",
      spilling_frames, frames.size(), 100 * summary.spilled, 100 * spilled_of_total, Option{"mass"},
      Option{"min"}, Option{"max"});
  return summary;
}

}  // namespace divfree
