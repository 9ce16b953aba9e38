#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "divfree/enforce/mass/enforce_mass.hpp"

namespace divfree {

/// What `enforce_mass` did to one frame.
struct RepairFigures {
  double mass_before = 0;
  double mass_after = 0;  ///< The rounded result's total, or NaN if the rounding overflowed.
  double target = 0;
  double scale = 0;  ///< What drift is relative to: the target, or ∫ |ρ| if that is more.

  /// Σ (result − ρ)² and Σ ρ², with every value that counts weighing alike.
  double squared_change = 0;
  double squared_size = 0;
  Index at_bounds = 0;   ///< The number of values that are at a bound now.
  Index off_bounds = 0;  ///< The number that were at or beyond a bound, and have moved inward.
  /// ∫ |result − ρ| with ρ clipped to the bounds, and the part of it that went to values at a
  /// bound.
  double moved_mass = 0;
  double spilled_mass = 0;

  [[nodiscard]] double drift_before() const;
  [[nodiscard]] double drift_after() const;
  /// The spilled share of the moved mass.
  [[nodiscard]] double spilled() const;
};

/// Compares the `result` of `enforce_mass` with its `density`. On the way it calls `round_result`,
/// which must round the result as it will be stored. Collective.
[[nodiscard]] RepairFigures measure_repair(const Slab& density, const Slab& volumes,
                                           const MassGoal& goal, double mass_before,
                                           const Slab& result,
                                           const std::function<void()>& round_result);

/// The figures of any number of frames together. Drift and spill are the largest of any frame.
struct RepairSummary {
  double drift_before = 0;
  double drift_after = 0;
  double change = 0;  ///< ‖result − ρ‖ / ‖ρ‖
  Index at_bounds = 0;
  Index off_bounds = 0;
  double spilled = 0;
  /// Set if values at a bound had to move, although the method tries to spare them.
  std::optional<std::string> spill_note;
};

[[nodiscard]] RepairSummary summarise_repairs(std::span<const RepairFigures> frames,
                                              MassMethod method);

}  // namespace divfree
