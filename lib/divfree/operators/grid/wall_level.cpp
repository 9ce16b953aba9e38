#include "divfree/operators/grid/wall_level.hpp"

#include <cmath>

#include "divfree/operators/grid/blur.hpp"

namespace divfree {
namespace {

/// From 1 in the fluid and −1 behind a wall, makes a level whose zero follows the outline and not
/// its steps. Every point keeps its sign.
void smooth_outline(const Grid& grid, Slab& level) {
  const Blur blur(level.comm(), grid, level.shape());
  // With G the Gaussian, 2G − G² smooths a curved outline without shrinking it.
  Slab smooth = blur(level);
  Slab lost = blur(smooth);
  const std::span<double> signs = level.values();
  for (Index p = 0; p < level.size(); ++p) {
    smooth.values()[p] = signs[p] * (2 * smooth.values()[p] - lost.values()[p]);
    lost.values()[p] = std::max(-smooth.values()[p] - 0.1, 0.0);
  }
  // Where that moves the outline well past a point, there is a corner, a thin plate or a narrow
  // gap. The steps are then the best guess, and they outweigh the smooth level all round it.
  constexpr double weight_of_steps = 300;
  const Slab near_lost = blur(lost);
  for (Index p = 0; p < level.size(); ++p)
    signs[p] *= std::max(smooth.values()[p] + weight_of_steps * near_lost.values()[p], 0.01);
}

}  // namespace

WallLevel wall_level(const Domain& domain, const GridObstacles& obstacles, Scheme scheme) {
  const Grid& grid = domain.grid();
  const auto state = [&](Index p) { return static_cast<CellState>(obstacles.states->values()[p]); };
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

  // The outline is scaled to outweigh the distance only near its own walls.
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
