#include "divfree/check/grid_lines.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "divfree/check/line_bundle.hpp"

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

LineBundle::Kind kind_of(const GridLines::Line& line, Index margin) {
  return {line.size(), line.period > 0, line.is_uniform, margin};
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
  const auto work = [order, stride, rows = weights.data()](const LineBundle& bundle) {
    const double* u = bundle.values;
    double* sums = bundle.results;
    // The terms are added in pairs, one from either side.
    for (Index k = 1; k <= order / 2; ++k) {
      const Index offset = k * stride * bundle.width;
      bundle.for_each_place([=](Index p, Index i) {
        const double* middle = rows + i * (order + 1) + order / 2;
        const double pair =
            middle[-k] * (u[p - offset] - u[p]) + middle[k] * (u[p + offset] - u[p]);
        sums[p] = k == 1 ? pair : sums[p] + pair;
      });
    }
  };
  Slab result(values.comm(), values.shape());
  sweep_.run(axis, values, result, false, [&](const ConstLines& from, const Lines& to, bool) {
    for_each_bundle(from, to, kind_of(lines_[axis], Index{order} / 2 * stride), work);
  });
  return result;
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
  const auto is_long = [](const Line& line) { return line.size() >= 2 * reach + 1; };
  if (std::ranges::none_of(lines_, is_long)) {
    found.noise = noise_in_short_lines(values, harmless);
    return found;
  }
  double noise = HUGE_VAL;
  for (int a = 0; a < axes; ++a) {
    // An axis with too few points for the wider stride has no say.
    if (!is_long(lines_[a])) continue;
    const auto agrees = [&](int order, int stride) {
      return spreads[a].agrees_with(spread_of(difference(values, a, order, stride)));
    };
    if (spreads[a].rms <= harmless || !spreads[a].is_even(least_evenness) || !agrees(6, 2) ||
        !agrees(10, 1))
      return found;
    noise = std::min(noise, spreads[a].rms);
  }
  found.noise = noise;
  return found;
}

/// The same test with narrower differences. Each axis has so few of them that all are pooled.
double GridLines::noise_in_short_lines(const Slab& values, double harmless) const {
  // So few values could also be a front, unless they are as even as Gaussian noise.
  constexpr double least_evenness = 0.7;
  const auto pooled = [&](int order, int stride) {
    std::vector<double> all;
    for (int a = 0; a < std::ssize(lines_); ++a) {
      const Slab own = difference(values, a, order, stride);
      all.insert(all.end(), own.values().begin(), own.values().end());
    }
    return spread_of(values.comm(), all);
  };
  const Spread spread = pooled(6, 1);
  const bool is_noise = spread.rms > harmless && spread.is_even(least_evenness) &&
                        spread.agrees_with(pooled(4, 2)) && spread.agrees_with(pooled(8, 1));
  return is_noise ? spread.rms : 0;
}

void GridLines::smooth(Slab& values) const {
  // Together, the passes keep 5/6 of a wave of 20 points, and an eighth of one of 6 points.
  constexpr int passes = 8;
  for (int a = 0; a < std::ssize(lines_); ++a) {
    const Line& own = lines_[a];
    // The share of the previous value in a linear interpolation.
    std::vector<double> shares(own.is_uniform ? 1 : own.size(), 0.5);
    for (Index i = 0; !own.is_uniform && i < own.size(); ++i)
      shares[i] = own.gap_after(i) / (own.gap_after(i - 1) + own.gap_after(i));
    const auto work = [share = shares.data()](LineBundle& bundle) {
      for (int pass = 0; pass < passes; ++pass) {
        if (pass > 0) {
          std::swap(bundle.values, bundle.results);
          bundle.fill_margins();
        }
        bundle.for_each_place([share, u = bundle.values, next = bundle.results,
                               step = bundle.width](Index p, Index i) {
          const double between = share[i] * u[p - step] + (1 - share[i]) * u[p + step];
          next[p] = (u[p] + (std::isnan(between) ? u[p] : between)) / 2;
        });
      }
    };
    sweep_.run(a, values, values, false, [&](const ConstLines& from, const Lines& to, bool) {
      for_each_bundle(from, to, kind_of(own, 1), work);
    });
  }
}

}  // namespace divfree
