#include "divfree/operators/grid/wall_surface.hpp"

#include <algorithm>
#include <cmath>

namespace divfree {
namespace {

/// The widths of the parts of cell i below and above its point.
std::array<double, 2> half_widths(const Axis& axis, Index i, bool centred) {
  if (axis.is_uniform()) return {axis.width(i) / 2, axis.width(i) / 2};
  std::array halves{axis.points()[i] - axis.edges()[i], axis.edges()[i + 1] - axis.points()[i]};
  if (axis.repeated_end && i == 0) halves = {axis.gap(axis.size() - 2) / 2, axis.gap(0) / 2};
  if (centred) halves.fill((halves[0] + halves[1]) / 2);
  return halves;
}

/// A point (s, t) in the unit square.
struct Vertex {
  double s, t, level;
};

/// Adds the area and the first moments of the part of a triangle where a linear level is positive.
void add_fluid_part(const std::array<Vertex, 3>& triangle, Opening& sums) {
  std::array<Vertex, 4> polygon{};
  std::size_t size = 0;
  for (std::size_t k = 0; k < 3; ++k) {
    const Vertex& from = triangle.at(k);
    const Vertex& to = triangle.at((k + 1) % 3);
    if (from.level > 0) polygon.at(size++) = from;
    if ((from.level > 0) == (to.level > 0)) continue;
    const double share = from.level / (from.level - to.level);
    polygon.at(size++) = {std::lerp(from.s, to.s, share), std::lerp(from.t, to.t, share), 0};
  }
  for (std::size_t k = 2; k < size; ++k) {
    const auto& [a, b, c] = std::array{polygon[0], polygon.at(k - 1), polygon.at(k)};
    const double area = std::abs((b.s - a.s) * (c.t - a.t) - (c.s - a.s) * (b.t - a.t)) / 2;
    sums.share += area;
    sums.centre[0] += area * (a.s + b.s + c.s) / 3;
    sums.centre[1] += area * (a.t + b.t + c.t) / 3;
  }
}

}  // namespace

WallSurface::WallSurface(const Grid& grid, const StateWindow& window, const WallLevel& level,
                         bool centred)
    : grid_(grid),
      window_(window),
      is_guessed_(level.is_guessed),
      order_(grid.xyz_order()),
      sizes_(window.fetch(level.values)) {
  for (double& size : sizes_) size = std::abs(size);
  for (int a = 0; a < grid.dimension(); ++a) {
    positions_.at(a) = {0};
    for (Index i = -StateWindow::reach; i < grid.axes[a].size() + StateWindow::reach; ++i) {
      for (const double half : half_widths(grid.axes[a], window.wrapped(a, i), centred)) {
        steps_.at(a).push_back(half);
        positions_.at(a).push_back(positions_.at(a).back() + half);
      }
    }
  }
}

double& WallSurface::known_level(const Shape& k) const {
  const auto entry = [&](auto& list, int axis) -> auto& {
    if (list.empty()) list.resize(axis < 0 ? 1 : positions_[axis].size());
    return list[axis < 0 ? 0 : k[axis] + margin];
  };
  const int last = grid_.dimension() - 1;  // A 2-D grid is a single plane.
  std::vector<double>& line = entry(entry(known_, last - 2), last - 1);
  if (line.empty()) line.assign(positions_[last].size(), NAN);
  return line[k[last] + margin];
}

double WallSurface::level(const Shape& k) const {
  double& known = known_level(k);
  if (!std::isnan(known)) return known;
  const auto between = std::ranges::find_if(order_, [&](int a) { return k.at(a) % 2 == 0; });
  if (between != order_.end()) return known = interpolate(k, *between);
  const Shape point{k[0] >> 1, k[1] >> 1, k[2] >> 1};
  return known = sizes_[window_.position(point)] * (is_behind_wall(window_[point]) ? -1 : 1);
}

double WallSurface::interpolate(const Shape& k, int axis) const {
  const Axis& along = grid_.axes[axis];
  const auto exists = [&](Index offset) {
    return along.is_periodic() || Range{0, 2 * along.size()}.contains(k.at(axis) + offset);
  };
  const auto x = [&](Index offset) {
    return position(axis, k.at(axis) + offset) - position(axis, k.at(axis));
  };
  const auto at = [&](Index offset) {
    Shape other = k;
    other.at(axis) += offset;
    return level(other);
  };
  const auto slope = [&](Index low) { return (at(low + 2) - at(low)) / (x(low + 2) - x(low)); };
  // A value of the wrong sign becomes a tiny one of the right sign.
  const auto with_sign_of = [](double value, double model) {
    return value * model > 0 ? value : 1e-9 * model;
  };
  if (!exists(-1) || !exists(1)) {  // The place is on a side, so the level is extrapolated.
    const Index inner = exists(1) ? 1 : -1;
    const double value = at(inner) - slope(inner == 1 ? 1 : -3) * x(inner);
    return !is_guessed_ && is_beside_wall(k, axis) ? value : with_sign_of(value, at(inner));
  }

  // The interpolant is a parabola. It takes the harmonic mean of the curvatures on the two sides,
  // which is accurate on a smooth level, and small beside a kink.
  const auto curvature = [&](Index low) {
    return (slope(low + 2) - slope(low)) / (x(low + 4) - x(low));
  };
  const double below = exists(-3) ? curvature(-3) : exists(3) ? curvature(-1) : 0;
  const double above = exists(3) ? curvature(-1) : below;
  const double mean = below * above > 0 ? 2 * below * above / (below + above) : 0;
  const double value = at(-1) - slope(-1) * x(-1) + mean * x(-1) * x(1);
  if ((at(-1) > 0) == (at(1) > 0)) return with_sign_of(value, at(1));
  // A guessed outline that is straight as far as the smoothing reaches runs along the cells' faces.
  if (is_guessed_ && varies_only_along(k, axis)) return 0;
  // A wall that runs through this very place closes it, whichever way rounding went.
  return std::abs(value) < 1e-9 * std::abs(at(1) - at(-1)) ? 0 : value;
}

template <class Test>
bool WallSurface::differs_across(const Shape& k, int axis, const Test& differ) const {
  const Shape point{k[0] >> 1, k[1] >> 1, k[2] >> 1};
  for (int a = 0; a < grid_.dimension(); ++a) {
    if (a == axis) continue;
    for (const Index step : {-1, 1}) {
      Shape beside = point;
      beside.at(a) += step;
      if (differ(point, beside)) return true;
    }
  }
  return false;
}

bool WallSurface::varies_only_along(const Shape& k, int axis) const {
  return !differs_across(k, axis, [&](const Shape& a, const Shape& b) {
    return std::abs(sizes_[window_.position(a)] - sizes_[window_.position(b)]) > 1e-12;
  });
}

bool WallSurface::is_beside_wall(const Shape& k, int axis) const {
  return differs_across(k, axis, [&](const Shape& a, const Shape& b) {
    return is_behind_wall(window_[a]) != is_behind_wall(window_[b]);
  });
}

Opening opening_of(const std::array<double, 4>& levels) {
  if (std::ranges::min(levels) > 0) return {1, {0.5, 0.5}};
  if (std::ranges::max(levels) <= 0) return {};
  // The face is split into four triangles that meet in its middle.
  const std::array<Vertex, 4> corners{
      {{0, 0, levels[0]}, {1, 0, levels[1]}, {1, 1, levels[3]}, {0, 1, levels[2]}}};
  const Vertex middle{0.5, 0.5, (levels[0] + levels[1] + levels[2] + levels[3]) / 4};
  Opening sums;
  for (std::size_t k = 0; k < 4; ++k)
    add_fluid_part({corners.at(k), corners.at((k + 1) % 4), middle}, sums);
  for (double& moment : sums.centre) moment /= sums.share;
  return sums;
}

}  // namespace divfree
