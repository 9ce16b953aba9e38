#pragma once

#include "divfree/check/grid_lines.hpp"

namespace divfree {

/// How far the weighted sum of a density's values is from its integral.
struct QuadratureError {
  /// The part whose sign is known, as that of uneven steps is. It cancels between two like frames.
  double with_sign = 0;
  double bound = 0;  ///< On the rest.
};

/// The error of a sum over a grid. `density` is NaN where it does not count, and `rounding` is that
/// of the coordinates along each axis. Collective.
[[nodiscard]] QuadratureError grid_quadrature_error(const GridLines& lines, Location location,
                                                    const Slab& density, const Slab& volumes,
                                                    const Point& rounding);

}  // namespace divfree
