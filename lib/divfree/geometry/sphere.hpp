#pragma once

#include <cmath>

#include "divfree/geometry/grid.hpp"

// Questions about the poles of a grid.

namespace divfree {

/// Whether the grid lies on a sphere and reaches a pole.
inline bool has_pole(const Grid& grid) {
  if (!grid.metric.is_sphere()) return false;
  const Axis& latitude = grid.axes[grid.curved_axis()];
  return latitude.collapsed[0] || latitude.collapsed[1];
}

/// Whether the grid covers a whole sphere.
inline bool is_globe(const Grid& grid) {
  if (!grid.metric.is_sphere()) return false;
  const int a = grid.curved_axis();
  return grid.axes[a].collapsed[0] && grid.axes[a].collapsed[1] && grid.axes[1 - a].is_periodic();
}

/// Whether the outermost row of a latitude lies on the pole itself, but for rounding.
inline bool is_pole_row(const Axis& latitude, int end) {
  const double outermost = end == 0 ? -latitude.points().front() : latitude.points().back();
  return std::abs(outermost - 90) < 2e-3 * latitude.gap(end * (latitude.size() - 2));
}

/// Whether a row of values lies on a pole.
inline bool has_pole_row(const Grid& grid) {
  if (!grid.metric.is_sphere()) return false;
  const Axis& latitude = grid.axes[grid.curved_axis()];
  return is_pole_row(latitude, 0) || is_pole_row(latitude, 1);
}

}  // namespace divfree
