#include "divfree/arrays/tensor_product.hpp"
#include "divfree/enforce/values/side_blend.hpp"

namespace divfree {
namespace {

/// The conditions L u = g along one axis, and two ways to meet them: L Φ = L S = I.
struct LineConditions {
  Stencil read;    ///< L
  Stencil smooth;  ///< Φ, which fades inward.
  Stencil sharp;   ///< S, which changes only the outermost values.
};

/// Φ (L Φ)⁻¹, for one or two conditions.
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

/// The value on a side is the linear extrapolation from the two nearest points.
LineConditions held_ends(const std::vector<double>& x, const std::vector<int>& ends,
                         const std::array<double, 2>& sides, double width) {
  const Index n = std::ssize(x);
  const Index m = std::ssize(ends);
  std::vector<Stencil::Entry> read, smooth, sharp;
  for (Index k = 0; k < m; ++k) {
    const double side = sides.at(ends[k]);
    const Index outer = ends[k] == 0 ? 0 : n - 1;
    const Index inner = ends[k] == 0 ? 1 : n - 2;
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

/// The two ends meet halfway.
LineConditions joined_ends(const std::vector<double>& x, double width) {
  const Index n = std::ssize(x);
  std::vector<Stencil::Entry> smooth;
  for (Index i = 0; i < n; ++i)
    smooth.push_back({i, 0, fade((x.back() - x[i]) / width) - fade((x[i] - x[0]) / width)});
  const Stencil functional(1, n, {{0, 0, -1}, {0, n - 1, 1}});
  return {functional, normalised(functional, {n, 1, smooth}), {n, 1, {{n - 1, 0, 1}}}};
}

/// Continues the residuals of the sides of an axis across their masked parts, layer by layer, so
/// that the edge of a mask casts no step into the field.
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
  std::vector<int> counts(all.size());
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
          if (counts[q]++ == 0) next.push_back(q);
        }
      }
    }
    for (const Index q : next) all[q] = sums[q] / counts[q];
    layer = std::move(next);
  }
  std::copy_n(all.begin() + residual.planes().begin * strides[0], residual.size(),
              residual.values().begin());
}

class GridBlend : public SideBlend {
public:
  GridBlend(const ValueLocations& locations, const std::vector<Symmetry>& group,
            const BlendOptions& options);
  void apply(Field& field, const Formula& boundary) const override;
  [[nodiscard]] SideDepartures measure(const Field& field, const Formula& boundary) const override;

private:
  /// The conditions on one component along one axis.
  struct Step {
    int component;
    int axis;
    std::vector<int> ends;           ///< Empty on a periodic axis.
    std::vector<Symmetry> to_given;  ///< Map each end onto a side whose values are given.
    std::vector<std::vector<double>> lines;
    TensorProduct read, smooth, sharp;
  };
  void add_steps(int c, const std::vector<Symmetry>& group, const BlendOptions& options);
  [[nodiscard]] bool is_given(int direction, int end) const;
  [[nodiscard]] Point point(const Step& step, const Shape& index) const;
  /// g − L u
  [[nodiscard]] Slab residual(const Step& step, const Field& field, const Formula& boundary) const;

  const ValueLocations& locations_;
  std::vector<Step> steps_;  ///< Where they contradict each other, the earlier wins.
};

GridBlend::GridBlend(const ValueLocations& locations, const std::vector<Symmetry>& group,
                     const BlendOptions& options)
    : locations_(locations) {
  for (int c = 0; c < locations.components(); ++c) add_steps(c, group, options);
}

bool GridBlend::is_given(int direction, int end) const {
  const std::vector<Axis>& axes = locations_.grid().axes;
  const Side side = std::ranges::find(axes, direction, &Axis::direction)->sides.at(end);
  const bool any_fixed = std::ranges::any_of(
      axes, [](const Axis& axis) { return std::ranges::count(axis.sides, Side::fixed) > 0; });
  return any_fixed ? side == Side::fixed : side != Side::periodic;
}

void GridBlend::add_steps(int c, const std::vector<Symmetry>& group, const BlendOptions& options) {
  const Grid& grid = locations_.grid();
  std::vector<int> order = grid.xyz_order();
  std::ranges::stable_sort(order, {}, [&](int a) { return grid.axes[a].is_periodic(); });
  std::vector<Stencil> identities;
  for (int a = 0; a < grid.dimension(); ++a)
    identities.push_back(Stencil::identity(locations_.shape(c).at(a)));
  // I − S L along the axes that are done: a blend through it cannot disturb them.
  std::vector<Stencil> guards = identities;
  for (const int a : order) {
    const int direction = grid.axes[a].direction();
    const std::array sides{grid.side_position(a, 0), grid.side_position(a, 1)};
    std::vector<int> ends;
    std::vector<Symmetry> to_given;
    for (const int end : {0, 1}) {
      const auto found = std::ranges::find_if(group, [&](const Symmetry& symmetry) {
        const int d = symmetry.image(direction);
        return is_given(d, symmetry.flip.at(d) < 0 ? 1 - end : end);
      });
      if (!options.has_boundary || found == group.end()) continue;
      ends.push_back(end);
      to_given.push_back(*found);
    }
    if (ends.empty() && !repeats_end(grid, c, a)) continue;

    std::vector<std::vector<double>> lines;
    for (int b = 0; b < grid.dimension(); ++b) lines.push_back(grid.positions(c, b));
    const double width = options.width * locations_.extent().at(direction);
    const LineConditions line =
        ends.empty() ? joined_ends(lines[a], width) : held_ends(lines[a], ends, sides, width);
    for (std::size_t k = 0; k < ends.size(); ++k) lines[a][k] = sides.at(ends[k]);
    const auto along = [&](std::vector<Stencil> factors, const Stencil& factor) {
      factors[a] = factor;
      return TensorProduct(locations_.comm(), std::move(factors));
    };
    steps_.push_back({c, a, ends, to_given, lines, along(identities, line.read),
                      along(guards, line.smooth), along(identities, line.sharp)});
    guards[a] = identities[a] + (line.sharp * line.read).scaled(-1);
  }
}

Point GridBlend::point(const Step& step, const Shape& index) const {
  Point place{};
  for (std::size_t a = 0; a < step.lines.size(); ++a)
    place[locations_.grid().axes[a].direction()] = step.lines[a][index[a]];
  return place;
}

Slab GridBlend::residual(const Step& step, const Field& field, const Formula& boundary) const {
  Slab result(locations_.comm(), step.read.result_shape());
  step.read.apply(field[step.component], result, Store::subtract);
  if (step.ends.empty()) return result;
  locations_.comm().fail_together([&] {
    for (Index p = 0; p < result.size(); ++p) {
      if (std::isnan(result.values()[p])) continue;
      const Shape index = result.index_of(p);
      const Symmetry& symmetry = step.to_given[index[step.axis]];
      const auto [component, factor] = symmetry.partner(step.component, locations_.directions());
      const Point given = symmetry.image(point(step, index), locations_.middle());
      result.values()[p] += factor * finite_value(boundary, component, given, "boundary");
    }
  });
  return result;
}

void GridBlend::apply(Field& field, const Formula& boundary) const {
  const auto add = [&](const Step& step, const TensorProduct& lift, Slab& lack) {
    for (double& value : lack.values()) value = std::isnan(value) ? 0 : value;
    lift.apply(lack, field[step.component], Store::add);
  };
  for (const Step& step : steps_) {
    Slab lack = residual(step, field, boundary);
    fill_gaps(lack, step.axis);
    add(step, step.smooth, lack);
  }
  // This removes the rounding, and serves corners where a mask has lifted the earlier condition.
  for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
    Slab lack = residual(*step, field, boundary);
    add(*step, step->sharp, lack);
  }
}

SideDepartures GridBlend::measure(const Field& field, const Formula& boundary) const {
  SideDepartures result;
  for (const Step& step : steps_) {
    const Slab lack = residual(step, field, boundary);
    Departure local;
    for (Index p = 0; p < lack.size(); ++p) {
      local.include(lack.values()[p], [&] { return point(step, lack.index_of(p)); });
      if (!step.ends.empty() && !std::isnan(lack.values()[p])) ++result.held;
    }
    (step.ends.empty() ? result.periodic : result.boundary).merge(locations_.comm(), local);
  }
  result.held = locations_.comm().sum(result.held);
  return result;
}

}  // namespace

bool repeats_end(const Grid& grid, int component, int axis) {
  const Axis& along = grid.axes[axis];
  return along.repeated_end || (along.is_periodic() && grid.location == Location::faces &&
                                component == axis && along.faces == Faces::both);
}

std::unique_ptr<SideBlend> grid_blend(const ValueLocations& locations,
                                      const std::vector<Symmetry>& group,
                                      const BlendOptions& options) {
  return std::make_unique<GridBlend>(locations, group, options);
}

}  // namespace divfree
