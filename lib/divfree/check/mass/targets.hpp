#pragma once

#include <span>
#include <vector>

#include "divfree/check/mass/mass_meter.hpp"
#include "divfree/enforce/mass/enforce_mass.hpp"

namespace divfree {

/// The total that each frame of one sample should have, so that its balanced mass is the first
/// frame's, less the outflow since. Without a flow, that is the first total. Every target comes
/// from the first frame as it is stored, so the rounding of repaired frames does not add up.
/// @throws Error if there is a flow and a mask or solid moves, or if the frames are too far apart.
[[nodiscard]] std::vector<double> budget_targets(std::span<const double> times,
                                                 std::span<const BudgetEntry> frames);

/// Finds the totals with which the repaired frames of one sample obey their own budget.
///
/// A repair changes the outflow ρ u that its targets follow from. Without bounds that change is
/// linear, and one pass over the frames finds the targets. With bounds it is linear in pieces, and
/// each further pass is a step of Newton's method.
class TargetSearch {
public:
  /// The goal's total is not used.
  TargetSearch(const MassGoal& goal, FlowKind flow) : goal_(goal), flow_kind_(flow) {}

  /// Tries the present target on the frame with this place in the sample. Collective.
  [[nodiscard]] BudgetEntry measure(std::size_t frame, const FlowFrame& values,
                                    const MassMeter& meter, const Slab& volumes) const;
  /// Ends a pass, given what `measure` has returned for each frame.
  /// @throws Error as `budget_targets` does, or if the targets do not settle.
  void improve(std::span<const double> times, std::span<const BudgetEntry> frames);

  [[nodiscard]] bool is_settled() const { return is_settled_; }
  [[nodiscard]] const std::vector<double>& targets() const { return targets_; }

private:
  MassGoal goal_;
  FlowKind flow_kind_;
  std::vector<double> targets_;
  int passes_ = 0;
  bool is_settled_ = false;
};

}  // namespace divfree
