#include "divfree/enforce/values/line_conditions.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "divfree/enforce/values/prescribed_sides.hpp"
#include "divfree/enforce/values/side_blend.hpp"

namespace divfree {
namespace {

/// The conditions at prescribed ends. The value on a side is the linear extrapolation from the two
/// nearest of the points `x`.
LineConditions held_ends(const std::vector<double>& x, const std::vector<HeldEnd>& ends,
                         double width) {
  const Index n = std::ssize(x);
  const Index m = std::ssize(ends);
  std::vector<Stencil::Entry> read, smooth, sharp;
  for (Index k = 0; k < m; ++k) {
    const double side = ends[k].position;
    const Index outer = ends[k].end == 0 ? 0 : n - 1;
    const Index inner = ends[k].end == 0 ? 1 : n - 2;
    const double beyond = (side - x[outer]) / (x[outer] - x[inner]);
    read.insert(read.end(), {{k, outer, 1 + beyond}, {k, inner, -beyond}});
    sharp.push_back({outer, k, 1});
    const double reach = std::max(width, std::abs(x[inner] - side));
    for (Index i = 0; i < n; ++i) smooth.push_back({i, k, fade(std::abs(x[i] - side) / reach)});
  }
  const Stencil functional(m, n, read);
  return {functional, normalised(functional, {n, m, smooth}),
          normalised(functional, {n, m, sharp})};
}

/// The condition that the two ends of a periodic axis are equal. They meet halfway.
LineConditions joined_ends(const std::vector<double>& x, double width) {
  const Index n = std::ssize(x);
  std::vector<Stencil::Entry> smooth;
  for (Index i = 0; i < n; ++i)
    smooth.push_back({i, 0, fade((x.back() - x[i]) / width) - fade((x[i] - x[0]) / width)});
  const Stencil functional(1, n, {{0, 0, -1}, {0, n - 1, 1}});
  return {functional, normalised(functional, {n, 1, smooth}), {n, 1, {{n - 1, 0, 1}}}};
}

}  // namespace

std::vector<HeldEnd> find_held_ends(const ResolvedGeometry& geometry, int a,
                                    const std::vector<Symmetry>& group) {
  const Grid& grid = geometry.grid;
  std::vector<HeldEnd> held;
  for (const int end : {0, 1}) {
    const auto found = std::ranges::find_if(group, [&](const Symmetry& symmetry) {
      const int d = symmetry.image(grid.axes[a].direction());
      const Axis& image = *std::ranges::find(grid.axes, d, &Axis::direction);
      return is_prescribed(geometry, image, symmetry.flip.at(d) < 0 ? 1 - end : end);
    });
    if (found != group.end()) held.push_back({end, grid.side_position(a, end), *found});
  }
  return held;
}

Stencil normalised(const Stencil& read, const Stencil& lift) {
  std::array<std::array<double, 2>, 2> m{{{0, 0}, {0, read.rows() == 1 ? 1.0 : 0.0}}};
  const Stencil product = read * lift;
  for (const auto& [row, column, value] : product.entries()) m.at(row).at(column) = value;
  const double det = m[0][0] * m[1][1] - m[0][1] * m[1][0];
  std::vector<Stencil::Entry> inverse{
      {0, 0, m[1][1] / det}, {0, 1, -m[0][1] / det}, {1, 0, -m[1][0] / det}, {1, 1, m[0][0] / det}};
  if (read.rows() == 1) inverse.resize(1);
  return lift * Stencil(read.rows(), read.rows(), inverse);
}

std::optional<LineConditions> line_conditions(const ValueLocations& locations, int c, int a,
                                              const std::vector<HeldEnd>& ends, double part) {
  const Grid& grid = locations.grid();
  const double width = part * locations.extent().at(grid.axes[a].direction());
  if (!ends.empty()) return held_ends(grid.positions(c, a), ends, width);
  if (repeats_end(grid, c, a)) return joined_ends(grid.positions(c, a), width);
  return std::nullopt;
}

void fill_gaps(Slab& residual, int axis) {
  const auto is_gap = [](double value) { return std::isnan(value); };
  if (!residual.comm().any(std::ranges::any_of(residual.values(), is_gap))) return;
  std::vector<double> all = residual.comm().concatenate(residual.values());
  const Shape& shape = residual.shape();
  const Shape strides{shape[1] * shape[2], shape[2], 1};
  std::vector<Index> layer;
  for (Index p = 0; p < std::ssize(all); ++p) {
    if (!is_gap(all[p])) layer.push_back(p);
  }
  std::vector<double> sums(all.size());
  std::vector<int> neighbours(all.size());
  while (!layer.empty()) {
    std::vector<Index> next;
    for (const Index p : layer) {
      for (int a = 0; a < 3; ++a) {
        for (const Index step : {-1, 1}) {
          const Index q = p + step * strides[a];
          if (a == axis || !Range{0, shape[a]}.contains(p / strides[a] % shape[a] + step) ||
              !is_gap(all[q]))
            continue;
          sums[q] += all[p];
          if (neighbours[q]++ == 0) next.push_back(q);
        }
      }
    }
    for (const Index q : next) all[q] = sums[q] / neighbours[q];
    layer = std::move(next);
  }
  std::copy_n(all.begin() + residual.planes().begin * strides[0], residual.size(),
              residual.values().begin());
}

}  // namespace divfree
