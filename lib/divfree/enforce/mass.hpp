#pragma once

#include <array>
#include <limits>
#include <string_view>

#include "divfree/arrays/field.hpp"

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
  /// As `nearest`, but no value moves further than its distance from the nearer bound. If that is
  /// too little, they move in proportion to those distances. Values at a bound move last.
  interior,
};
inline constexpr std::array<std::string_view, 3> mass_method_names{"nearest", "scale", "interior"};

/// Each value of a result is bilinear in its own input ρ and in one number μ, which the total
/// fixes. These are its derivatives, which give all those of `enforce_mass`.
struct MassDerivatives {
  Slab by_density, by_mu, by_both;
};

/// Gives `result` the total `mass`, within the bounds. Values of volume 0 are copied. Collective.
/// @throws Error if no such field exists.
void enforce_mass(const Slab& density, const Slab& volumes, double mass, Bounds bounds,
                  MassMethod method, Slab& result, MassDerivatives* derivatives = nullptr);

/// How many values sat at a bound, or beyond it, and have moved inward. Collective.
[[nodiscard]] Index count_moved_off_bounds(const Slab& density, const Slab& volumes, Bounds bounds,
                                           const Slab& result);

/// ∫ |result − ρ| with ρ clipped to the bounds: over all values, and over those that `interior`
/// takes to be at a bound.
struct MovedMass {
  double total, at_bounds;
};
/// Collective.
[[nodiscard]] MovedMass measure_moved_mass(const Slab& density, const Slab& volumes, Bounds bounds,
                                           const Slab& result);

}  // namespace divfree
