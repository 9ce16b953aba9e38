#include "divfree/check/grid_lines.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace divfree {
namespace {

std::vector<double> unit_weights(const GridLines::Line& line, int order, Index stride) {
  std::vector<double> weights;
  for (Index i = 0; i < (line.is_uniform ? 1 : line.size()); ++i) {
    const auto place = [&](Index k) {
      if (line.is_uniform) return static_cast<double>(k);
      return (line.place(i + (k - order / 2) * stride) - line.place(i)) / line.gap_after(i);
    };
    std::vector<double> own(order + 1, 1.0);
    double norm = 0;
    for (Index j = 0; j <= order; ++j) {
      for (Index k = 0; k <= order; ++k) own[j] /= k == j ? 1 : place(j) - place(k);
      norm = std::hypot(norm, own[j]);
    }
    for (const double weight : own) weights.push_back(weight / norm);
  }
  return weights;
}

}  // namespace

double GridLines::Line::place(Index i) const {
  const Index n = size();
  if (i >= 0 && i < n) return places[i];
  if (period > 0) return i < 0 ? place(i + n) - period : place(i - n) + period;
  if (n == 1) return static_cast<double>(i);
  if (i < 0) return places[0] + static_cast<double>(i) * gap_after(0);
  return places.back() + static_cast<double>(i - n + 1) * gap_after(n - 2);
}

double GridLines::Line::value(const ConstLines& values, Index line, Index i) const {
  if (i >= 0 && i < size()) return values(line, i);
  return period > 0 ? values(line, (i % size() + size()) % size()) : std::nan("");
}

GridLines::GridLines(const Grid& grid, int component) {
  for (int a = 0; a < grid.dimension(); ++a) {
    const Axis& axis = grid.axes[a];
    Line line{.places = grid.positions(component, a), .is_uniform = axis.is_uniform()};
    if (axis.is_periodic()) {
      const std::vector<double>& ends = axis.repeated_end ? axis.points() : axis.edges();
      line.period = ends.back() - ends.front();
      line.places.resize(axis.size() - (axis.repeated_end ? 1 : 0));
    }
    lines_.push_back(std::move(line));
  }
}

Slab GridLines::difference(const Slab& values, int axis, int order, int stride) const {
  std::vector<double>& weights = weights_[{axis, order, stride}];
  if (weights.empty()) weights = unit_weights(lines_[axis], order, stride);
  const Index row_length = lines_[axis].is_uniform ? 0 : order + 1;
  return along(values, axis, [&](const double* u, Index i) {
    const double* row = &weights[i * row_length];
    double sum = 0;
    for (Index k = 0; k <= order; ++k) sum += row[k] * (u[(k - order / 2) * stride] - u[0]);
    return sum;
  });
}

/// Noise is as large in one difference as in any other, along every axis. In a field that is
/// continuous or has jumps, however rough, the wider stride gives more. In a wave, a difference of
/// higher order gives less.
Roughness GridLines::roughness(const Slab& values, double harmless) const {
  // Noise that grows with the values may be confined to a small part of the domain.
  constexpr double least_evenness = 0.25;
  const int axes = static_cast<int>(lines_.size());
  Roughness found;
  std::vector<Spread> spreads;
  for (int a = 0; a < axes; ++a) {
    spreads.push_back(spread_of(difference(values, a, 6)));
    found.level = std::max(found.level, spreads[a].rms);
  }
  double noise = HUGE_VAL;
  for (int a = 0; a < axes; ++a) {
    // An axis with too few points for the wider stride has no say.
    if (lines_[a].size() < 2 * reach + 1) continue;
    const auto agrees = [&](int order, int stride) {
      return spreads[a].agrees_with(spread_of(difference(values, a, order, stride)));
    };
    if (spreads[a].rms <= harmless || !spreads[a].is_even(least_evenness) || !agrees(6, 2) ||
        !agrees(10, 1))
      return found;
    noise = std::min(noise, spreads[a].rms);
  }
  found.noise = std::isinf(noise) ? 0 : noise;
  return found;
}

void GridLines::smooth(Slab& values) const {
  // Together, the passes keep 5/6 of a wave of 20 points, and an eighth of one of 6 points.
  constexpr int passes = 8;
  // For each axis and point, the share of the previous value in a linear interpolation.
  std::vector<std::vector<double>> shares;
  for (const Line& line : lines_) {
    std::vector<double>& own = shares.emplace_back(line.size());
    for (Index i = 0; i < line.size(); ++i)
      own[i] = line.gap_after(i) / (line.gap_after(i - 1) + line.gap_after(i));
  }
  for (int pass = 0; pass < passes; ++pass) {
    for (int a = 0; a < std::ssize(lines_); ++a) {
      values = along(values, a, [share = shares[a].data()](const double* u, Index i) {
        const double between = share[i] * u[-1] + (1 - share[i]) * u[1];
        return std::isnan(between) ? u[0] : (u[0] + between) / 2;
      });
    }
  }
}

}  // namespace divfree
