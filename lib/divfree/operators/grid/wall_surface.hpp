#pragma once

// Internal: the walls of a grid's obstacles, between its points.

#include <unordered_map>

#include "divfree/operators/grid/state_window.hpp"
#include "divfree/operators/grid/wall_level.hpp"

namespace divfree {

/// Interpolates a WallLevel to the half-grid, whose index k along an axis is 2i + 1 at point i and
/// 2i at its low edge. Indices run on past the ends of a periodic axis.
///
/// A place has the sign of the points round it where they agree, so a wall appears only between a
/// fluid point and a blocked one. From there, a signed distance may carry it on to a side.
class WallSurface {
public:
  /// The grid and the window must outlive it. With `centred`, each point is taken to lie in the
  /// middle of its cell, as the scheme `box` takes it. Collective.
  WallSurface(const Grid& grid, const StateWindow& window, const WallLevel& level, bool centred);

  /// Positive in the fluid.
  [[nodiscard]] double level(const Shape& k) const;
  /// The distance from k to k + 1.
  [[nodiscard]] double step(int axis, Index k) const { return steps_.at(axis)[k + margin]; }
  /// From an arbitrary origin.
  [[nodiscard]] double position(int axis, Index k) const { return positions_.at(axis)[k + margin]; }

private:
  static constexpr Index margin = 2 * StateWindow::reach;

  [[nodiscard]] double interpolate(const Shape& k, int axis) const;
  /// Compares the point at k with its neighbours along the other axes.
  template <class Test>
  [[nodiscard]] bool differs_across(const Shape& k, int axis, const Test& differ) const;
  [[nodiscard]] bool varies_only_along(const Shape& k, int axis) const;
  [[nodiscard]] bool is_beside_wall(const Shape& k, int axis) const;

  const Grid& grid_;
  const StateWindow& window_;
  bool is_guessed_;
  std::vector<int> order_;     ///< x, y, z, so that the result does not depend on the stored order.
  std::vector<double> sizes_;  ///< |level| at the window's points.
  std::array<std::vector<double>, 3> steps_, positions_;
  mutable std::unordered_map<Index, double> known_;
};

/// The part of a face that is in the fluid.
struct Opening {
  double share = 0;
  std::array<double, 2> centre{};  ///< In the unit square.
};
/// From the level at the corners (0, 0), (1, 0), (0, 1) and (1, 1).
[[nodiscard]] Opening opening_of(const std::array<double, 4>& levels);

}  // namespace divfree
