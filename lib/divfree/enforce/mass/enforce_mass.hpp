#pragma once

#include <array>
#include <cmath>
#include <limits>
#include <string_view>

#include "divfree/arrays/field.hpp"

namespace divfree {

struct Bounds {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
};

/// The bounds moved inward to the nearest values that float32 can hold, so that a result still
/// obeys them once it is stored. A value is its stored number times `scale`, plus `offset`.
[[nodiscard]] Bounds float32_bounds(Bounds bounds, double scale = 1, double offset = 0);

/// How a density ρ is changed. One number, μ or s, is chosen to give the wanted total.
enum class MassMethod {
  /// clip(ρ + μ), which is the nearest such field in the norm of the volumes.
  nearest,
  /// clip(s ρ), which keeps zeros and ratios.
  scale,
  /// As `nearest`, but no value moves further than its distance from the nearer bound. If that is
  /// too little, the values move in proportion to those distances. Values at a bound move last.
  interior,
};
inline constexpr std::array<std::string_view, 3> mass_method_names{"nearest", "scale", "interior"};

/// What a repair is to achieve, and how.
struct MassGoal {
  double total = 0;
  Bounds bounds;
  MassMethod method = MassMethod::interior;

  /// Whether there are values at a bound, such as a pure phase, that are to move last.
  [[nodiscard]] bool spares_bounds() const {
    return method == MassMethod::interior &&
           (std::isfinite(bounds.low) || std::isfinite(bounds.high));
  }
};

/// Each value of a result is bilinear in its own input ρ and in one number μ, which the total
/// fixes. These are its derivatives, from which all derivatives of `enforce_mass` follow.
struct MassDerivatives {
  Slab by_density, by_mu, by_both;
};

/// Sets `result` to the density with the goal's total, within its bounds. Values whose volume is 0
/// are copied. Returns the total that the density had. Collective.
/// @throws Error if no such field exists, or if the density or the total is not finite.
double enforce_mass(const Slab& density, const Slab& volumes, const MassGoal& goal, Slab& result,
                    MassDerivatives* derivatives = nullptr);

/// The distance within which a value counts as being at a bound. It is a few roundings of the
/// largest value in float32, since solvers leave such traces in a pure phase. Collective.
[[nodiscard]] double margin_of_bounds(const Slab& density, const Slab& volumes, Bounds bounds);

}  // namespace divfree
