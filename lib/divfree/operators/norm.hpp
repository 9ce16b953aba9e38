#pragma once

#include <string_view>

namespace divfree {

/// The choice of the weights W, which say what a change of each value costs.
enum class Norm {
  /// W = V / V̄ · (1 + (ℓ / d)²), where V is a value's volume and V̄ its mean over a few neighbours.
  /// The first factor makes every point count alike, as in a network's loss. In the second, d is
  /// the distance to the nearest no-slip wall, fixed side or solid, so that the correction vanishes
  /// there like d² and leaves the shear alone. point_weights.hpp defines V̄ and ℓ.
  points,
  /// W = V. The correction is then a gradient, but it is free to ruin the values in small cells.
  volume,
};

[[nodiscard]] std::string_view name(Norm norm);
/// @throws Error if the text names no norm.
[[nodiscard]] Norm parse_norm(std::string_view text);

}  // namespace divfree
