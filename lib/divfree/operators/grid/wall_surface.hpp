#pragma once

#include <array>
#include <vector>

#include "divfree/operators/grid/state_window.hpp"
#include "divfree/operators/grid/wall_level.hpp"

namespace divfree {

/// The walls of a grid's obstacles, where they run between the points.
///
/// It interpolates a WallLevel to the half-grid, which has twice the grid's resolution. Along each
/// axis the half-grid's index k is 2i + 1 at point i, and 2i at the low edge of that point's cell.
/// Indices run on past the ends of a periodic axis.
///
/// Where the points round a place agree in sign, the place has that sign too. So a wall appears
/// only between a fluid point and a blocked one. From there, a signed distance may carry it on to a
/// side.
class WallSurface {
public:
  /// The grid and the window must outlive it. With `centred`, each point is taken to lie in the
  /// middle of its cell, as scheme box assumes. Collective.
  WallSurface(const Grid& grid, const StateWindow& window, const WallLevel& level, bool centred);

  /// The level at a place on the half-grid. It is positive in the fluid.
  [[nodiscard]] double level(const Shape& k) const;
  /// The distance from k to k + 1.
  [[nodiscard]] double step(int axis, Index k) const { return steps_.at(axis)[k + margin]; }
  /// The position of k along an axis, from an arbitrary origin.
  [[nodiscard]] double position(int axis, Index k) const { return positions_.at(axis)[k + margin]; }

private:
  static constexpr Index margin = 2 * StateWindow::reach;

  /// Where `known_` keeps the level at a place.
  [[nodiscard]] double& known_level(const Shape& k) const;
  /// The level at a place that lies between two points along the given axis.
  [[nodiscard]] double interpolate(const Shape& k, int axis) const;
  /// Whether the point at k differs from any of its neighbours along the other axes.
  template <class Test>
  [[nodiscard]] bool differs_across(const Shape& k, int axis, const Test& differ) const;
  [[nodiscard]] bool varies_only_along(const Shape& k, int axis) const;
  [[nodiscard]] bool is_beside_wall(const Shape& k, int axis) const;

  const Grid& grid_;
  const StateWindow& window_;
  bool is_guessed_;
  /// The axes are interpolated in the order x, y, z, so that their stored order does not matter.
  std::vector<int> order_;
  std::vector<double> sizes_;  ///< The magnitude of the level at the window's points.
  std::array<std::vector<double>, 3> steps_, positions_;
  /// The levels that have been worked out, and NaN for the others, by plane, line and place. A
  /// plane or a line gets its memory when it is first used, so only those near a wall have any.
  mutable std::vector<std::vector<std::vector<double>>> known_;
};

/// The part of a face that is in the fluid.
struct Opening {
  double share = 0;                ///< Its share of the face's area.
  std::array<double, 2> centre{};  ///< Its centroid, if the face is the unit square.
};

/// The opening of a face, given the level at the corners (0, 0), (1, 0), (0, 1) and (1, 1).
[[nodiscard]] Opening opening_of(const std::array<double, 4>& levels);

}  // namespace divfree
