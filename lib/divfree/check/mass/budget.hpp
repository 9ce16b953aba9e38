#pragma once

#include <vector>

#include "divfree/check/mass/judgement.hpp"

namespace divfree {

/// How the mass of a sample has changed since its first frame, beyond what has flowed in and out.
struct Budget {
  /// Each has an entry for every frame, as an amount of mass.
  std::vector<double> unexplained;
  std::vector<FloorParts> floors;
  /// The mass that takes part in the motion. It is 0 unless the density has a constant part too.
  double variation = 0;
  double gross_outflow = 0;  ///< The largest of any frame.
};

struct BudgetRules {
  /// Every frame balances as a projection leaves it, so its rule for ∂ρ/∂t may be used as well.
  bool is_projected = false;
  /// In a closed domain the sum itself must be conserved, however well it stands for the integral.
  bool is_strict = false;
};

/// The sample must have a density and a flow.
[[nodiscard]] Budget draw_up_budget(const MeasuredSample& sample, const BudgetRules& rules);

}  // namespace divfree
