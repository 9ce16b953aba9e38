#pragma once

#include "divfree/domain/field.hpp"

namespace divfree {

/// Sums over the values whose volume is not 0.
struct Totals {
  double sum = 0;        ///< ∫ ρ, compensated. NaN if a value is not finite.
  double magnitude = 0;  ///< ∫ |ρ|
  double lowest = 0;     ///< The most negative of volume · ρ, or 0.
};

/// Collective.
[[nodiscard]] Totals integrate(const Slab& values, const Slab& volumes);

}  // namespace divfree
