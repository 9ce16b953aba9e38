#include "divfree/operators/grid/wall_level.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "divfree/operators/grid/blur.hpp"

namespace divfree {
namespace {

/// Given a level of 1 in the fluid and −1 behind a wall, smooths it so that its zero follows the
/// obstacle's outline and not the steps of the grid. Every point keeps its sign.
void smooth_outline(const Grid& grid, Slab& level) {
  const Blur blur(level.comm(), grid, level.shape());
  // With G the Gaussian, 2G − G² smooths a curved outline without shrinking it.
  Slab smooth = blur(level);
  Slab lost = blur(smooth);
  const std::span<double> signs = level.values();
  // From here on, `smooth` is positive where it has the right sign. `lost` is how far it has the
  // wrong sign, beyond a slack that allows for points which lie very near the outline.
  constexpr double slack = 0.1;
  for (Index p = 0; p < level.size(); ++p) {
    smooth.values()[p] = signs[p] * (2 * smooth.values()[p] - lost.values()[p]);
    lost.values()[p] = std::max(-smooth.values()[p] - slack, 0.0);
  }
  // Where that moves the outline well past a point, there is a corner, a thin plate or a narrow
  // gap. The steps are then the best guess, and they outweigh the smooth level all round it.
  constexpr double weight_of_steps = 300;
  constexpr double least_level = 0.01;  // This keeps the sign of every point.
  const Slab near_lost = blur(lost);
  for (Index p = 0; p < level.size(); ++p)
    signs[p] *= std::max(smooth.values()[p] + weight_of_steps * near_lost.values()[p], least_level);
}

}  // namespace

WallLevel wall_level(const Domain& domain, const GridObstacles& obstacles, Scheme scheme) {
  const Grid& grid = domain.grid();
  const auto state = [&](Index p) { return static_cast<CellState>(obstacles.states->values()[p]); };
  // A signed distance places the solid's walls, so only the mask's then need an outline.
  Slab level(domain.comm(), grid.shape());
  for (Index p = 0; p < level.size(); ++p) {
    const bool is_outlined = obstacles.distance != nullptr ? state(p) == CellState::walled_outside
                                                           : is_behind_wall(state(p));
    level.values()[p] = is_outlined ? -1 : 1;
  }
  const bool has_outline = domain.comm().any(std::ranges::count(level.values(), -1) > 0);
  if (has_outline && (obstacles.distance == nullptr || scheme == Scheme::central2))
    smooth_outline(grid, level);
  if (obstacles.distance == nullptr) return {std::move(level), true};

  // The level is the lesser of the signed distance and the outline's level. The latter is scaled by
  // the largest distance, so that it decides only near the mask's own walls. No distance may be 0,
  // since that would lose the point's sign.
  double largest = 0;
  for (const double value : obstacles.distance->values())
    largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
  largest = domain.comm().max(largest);
  for (Index p = 0; p < level.size(); ++p) {
    const double given = std::abs(obstacles.distance->values()[p]);
    const double distance = std::isfinite(given) ? std::max(given, 1e-14 * largest) : largest;
    level.values()[p] =
        std::min(largest * level.values()[p], state(p) == CellState::solid ? -distance : distance);
  }
  return {std::move(level), false};
}

}  // namespace divfree
