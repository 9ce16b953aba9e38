#pragma once

#include "divfree/arrays/field.hpp"

namespace divfree {

/// The right-hand side g of D v = g.
struct Source {
  /// The integral of the wanted divergence over each control volume; see Divergence::integrate.
  Slab integrals;
  /// How far rounding of the data may have moved that divergence.
  double uncertainty = 0;
  /// Whether it includes −∂ρ/∂t. A total that the sides do not carry then means that mass drifts.
  bool from_density = false;
};

}  // namespace divfree
