#include "divfree/operators/grid/obstacle_distances.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "divfree/arrays/line_sweep.hpp"
#include "divfree/arrays/tensor_product.hpp"

namespace divfree {
namespace {

/// Sets each fᵢ to the least (xᵢ − xⱼ)² + fⱼ over j, by finding the lower envelope of those
/// parabolas. Start with f = 0 at some points and infinity elsewhere, and do this along every axis
/// in turn. The result is then the squared distance to the nearest of those points.
void lower_envelope(const Axis& axis, const ConstLines& from, const Lines& to) {
  struct Parabola {
    double centre, height;
    double start;  ///< The position from which it is the lowest.
  };
  const std::vector<double>& x = axis.points();
  const double period =
      axis.repeated_end ? x.back() - x.front() : axis.edges().back() - axis.edges().front();
  const int turns = axis.is_periodic() ? 1 : 0;
  std::vector<Parabola> envelope;
  const auto add = [&](Parabola next) {
    for (; !envelope.empty(); envelope.pop_back()) {
      const Parabola& last = envelope.back();
      next.start =
          ((next.height - last.height) / (next.centre - last.centre) + next.centre + last.centre) /
          2;
      if (next.start > last.start) break;
    }
    if (envelope.empty()) next.start = -std::numeric_limits<double>::infinity();
    envelope.push_back(next);
  };
  for (Index line = 0; line < from.count; ++line) {
    envelope.clear();
    for (int turn = -turns; turn <= turns; ++turn) {
      for (Index j = 0; j < from.length - (axis.repeated_end ? 1 : 0); ++j) {
        if (std::isfinite(from(line, j))) add({x[j] + turn * period, from(line, j), 0});
      }
    }
    std::size_t k = 0;
    for (Index i = 0; i < to.length; ++i) {
      while (k + 1 < envelope.size() && envelope[k + 1].start < x[i]) ++k;
      to(line, i) =
          envelope.empty() ? INFINITY : std::pow(x[i] - envelope[k].centre, 2) + envelope[k].height;
    }
  }
}

/// The change of the values over one step along an axis, by a central difference where possible.
Slab steps_along(const Grid& grid, int axis, const Slab& values) {
  std::vector<Stencil> factors;
  for (const Axis& along : grid.axes) factors.push_back(Stencil::identity(along.size()));
  const Axis& along = grid.axes[axis];
  const Index n = along.size();
  const Index distinct = n - (along.repeated_end ? 1 : 0);
  std::vector<Stencil::Entry> entries;
  for (Index i = 0; i < n; ++i) {
    const Index low = along.is_periodic() ? i - 1 : std::max<Index>(i - 1, 0);
    const Index high = along.is_periodic() ? i + 1 : std::min(i + 1, n - 1);
    const double weight = 1.0 / static_cast<double>(high - low);
    entries.insert(entries.end(),
                   {{i, (low + distinct) % distinct, -weight}, {i, high % distinct, weight}});
  }
  factors[axis] = Stencil(n, n, std::move(entries));
  Slab steps(values.comm(), values.shape());
  TensorProduct(values.comm(), factors).apply(values, steps);
  return steps;
}

/// The longest side of the bounding box of the points where `squares` is 0.
double extent_of_walls(const Grid& grid, const Slab& squares) {
  // These are the highest edge along each axis, and then the lowest with its sign turned.
  std::array<double, 6> ends{};
  ends.fill(-std::numeric_limits<double>::infinity());
  for (Index p = 0; p < squares.size(); ++p) {
    for (int a = 0; a < grid.dimension() && squares.values()[p] == 0; ++a) {
      const Index i = squares.index_of(p).at(a);
      ends.at(a) = std::max(ends.at(a), grid.axes[a].edges()[i + 1]);
      ends.at(a + 3) = std::max(ends.at(a + 3), -grid.axes[a].edges()[i]);
    }
  }
  squares.comm().max_each(ends);
  return std::max({ends[0] + ends[3], ends[1] + ends[4], ends[2] + ends[5], 0.0});
}

}  // namespace

std::optional<ObstacleDistances> obstacle_distances(const Domain& domain,
                                                    const GridObstacles& obstacles,
                                                    const Slab& level) {
  const Grid& grid = domain.grid();
  Slab values(domain.comm(), grid.shape());
  std::ranges::transform(obstacles.states->values(), values.values().begin(), [&](double number) {
    const auto state = static_cast<CellState>(number);
    const Side kind = state == CellState::solid ? obstacles.walls.solid : obstacles.walls.mask;
    return is_behind_wall(state) && kind == Side::noslip ? 0 : INFINITY;
  });
  const double body = extent_of_walls(grid, values);
  if (body == 0) return {};
  std::vector<Slab> steps;
  for (int a = 0; a < grid.dimension(); ++a) {
    LineSweep().run(a, values, values, false, [&](const ConstLines& from, const Lines& to, bool) {
      lower_envelope(grid.axes[a], from, to);
    });
    steps.push_back(steps_along(grid, a, level));
  }

  // The nearest blocked point is up to a cell behind the wall. Within that range, level / |∇ level|
  // is the better estimate of the distance, however the level has been scaled or truncated.
  double furthest = 0;
  for (Index p = 0; p < values.size(); ++p) {
    const Shape index = values.index_of(p);
    double diagonal = 0;
    double slope = 0;
    double change = 0;
    double thinnest = INFINITY;
    for (int a = 0; a < grid.dimension(); ++a) {
      const double width = grid.axes[a].width(index.at(a));
      diagonal += width * width;
      thinnest = std::min(thinnest, width);
      slope += std::pow(steps[a].values()[p] / width, 2);
      change += std::pow(steps[a].values()[p], 2);
    }
    const double to_point = std::sqrt(values.values()[p]);
    const double to_wall = std::clamp(std::abs(level.values()[p]) / std::sqrt(slope),
                                      to_point - std::sqrt(diagonal), to_point);
    const double normal_step = slope > 0 ? std::sqrt(change / slope) : thinnest;
    values.values()[p] = std::sqrt(to_wall * to_wall + normal_step * normal_step / 4);
    if (obstacles.states->values()[p] == static_cast<double>(CellState::fluid))
      furthest = std::max(furthest, to_point);
  }
  double gap = 2 * domain.comm().max(furthest);
  // No gap is wider than the box. An axis of few points, however, is taken to be a slice of a
  // larger flow, and counts as if it had this many.
  constexpr double least_points = 32;
  for (const Axis& axis : grid.axes) {
    const double length = axis.edges().back() - axis.edges().front();
    gap = std::min(gap, length * std::max(1.0, least_points / static_cast<double>(axis.size())));
  }
  return ObstacleDistances{std::move(values), std::min(body, gap)};
}

}  // namespace divfree
