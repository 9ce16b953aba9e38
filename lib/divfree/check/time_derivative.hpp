#pragma once

#include <functional>
#include <span>
#include <vector>

#include "divfree/arrays/field.hpp"
#include "divfree/geometry/resolved_geometry.hpp"

namespace divfree {

/// One frame's part in a time derivative.
struct TimeWeight {
  Index frame = 0;
  double weight = 0;
  double lapse = 0;  ///< The frame's time, less the time at which the derivative is taken.
};

/// How many frames before or after its own a derivative may use. It is 2 at the ends of a series.
inline constexpr Index time_derivative_reach = 2;

/// The weights of d/dt at one of `frame_count` frames, in the order of time. They give the slope of
/// the parabola through that frame and its two nearest neighbours. A series of two frames gives the
/// slope of their line, and a single frame gives no weights.
[[nodiscard]] std::vector<TimeWeight> time_derivative(
    Index frame, Index frame_count, const std::function<double(Index frame)>& time_of);

/// A density in one frame, with that frame's values of the mask and the solid. Each of the last two
/// is null if there is no such obstacle.
struct DensityFrame {
  const Slab* density = nullptr;
  const Slab* mask = nullptr;
  const Slab* solid = nullptr;
};

/// Subtracts ∂ρ/∂t from `divergence` at each node or cell, so that a source s becomes the
/// divergence s − ∂ρ/∂t that continuity asks of the mass flux. Returns how far the rate may be off
/// if the density was rounded to the relative `precision`. Collective.
///
/// Where an obstacle moves, a point has no density in the frames in which it is not fluid. Its rate
/// is then the slope to the nearest frame in which it is fluid, or 0 if there is none.
[[nodiscard]] double subtract_density_rate(
    const ResolvedGeometry& geometry, std::span<const TimeWeight> weights,
    const std::function<DensityFrame(Index frame)>& density_in, double precision, Slab& divergence);

}  // namespace divfree
