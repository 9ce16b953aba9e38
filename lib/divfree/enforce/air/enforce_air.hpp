#pragma once

#include <optional>
#include <tuple>
#include <vector>

#include "divfree/enforce/air/atmosphere.hpp"

namespace divfree {

/// The masses that a frame should have, in kg. Whatever has none keeps its own.
struct AirGoal {
  std::optional<double> dry_air, tracer;
};

/// Where a repaired frame goes, and how it will be stored.
struct AirResult {
  const Atmosphere& atmosphere;
  Slab& surface_pressure;
  std::vector<Field*> constituents;
};

struct AirRepair {
  AirTotals before, after;
  /// What was added to the surface pressure, in Pa.
  double shift = 0;
  /// What each constituent's positive values were multiplied by.
  std::vector<double> factors;

  friend auto members_of(AirRepair& r) { return std::tie(r.before, r.after, r.shift, r.factors); }
};

/// Adds one constant to the surface pressure, which leaves its gradient as it is. Then replaces
/// each constituent q by s·max(q, 0), with the one factor s that gives it the right total in the
/// new layers. Since water keeps its total, the constant is just the missing weight of dry air.
///
/// The result is rounded as it will be stored. `before` are the frame's totals. Collective.
/// @throws Error if a total is not finite, or no such field has the right totals.
[[nodiscard]] AirRepair enforce_air(const AirFrame& frame, const AirTotals& before,
                                    const Slab& areas, const AirGoal& goal,
                                    const AirResult& result);

}  // namespace divfree
