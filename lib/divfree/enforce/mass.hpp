#pragma once

#include <limits>

#include "divfree/domain/field.hpp"

namespace divfree {

struct Bounds {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
};

enum class MassMethod {
  /// clip(ρ + μ), which is the nearest such field in the norm of the volumes.
  nearest,
  /// clip(s ρ), which keeps zeros and ratios.
  scale,
};

/// Gives `result` the total `mass`, within the bounds. Values of volume 0 are copied. Collective.
/// @throws Error if no such field exists.
void enforce_mass(const Slab& density, const Slab& volumes, double mass, Bounds bounds,
                  MassMethod method, Slab& result);

}  // namespace divfree
