#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "divfree/arrays/tensor_product.hpp"
#include "divfree/base/error.hpp"
#include "divfree/enforce/values/prescribed_sides.hpp"
#include "divfree/enforce/values/side_blend.hpp"

namespace divfree {
namespace {

/// An end of an axis whose values are prescribed, or follow by symmetry from a side's that are.
struct HeldEnd {
  int end;  ///< 0 for the low side, and 1 for the high.
  double position;
  Symmetry to_given;  ///< Maps this side onto one whose values are prescribed.
};

std::vector<HeldEnd> find_held_ends(const ResolvedGeometry& geometry, int a,
                                    const std::vector<Symmetry>& group) {
  const Grid& grid = geometry.grid;
  std::vector<HeldEnd> held;
  for (const int end : {0, 1}) {
    const auto found = std::ranges::find_if(group, [&](const Symmetry& symmetry) {
      const int d = symmetry.image(grid.axes[a].direction());
      const Axis& image = *std::ranges::find(grid.axes, d, &Axis::direction);
      return is_prescribed(geometry, image.sides.at(symmetry.flip.at(d) < 0 ? 1 - end : end));
    });
    if (found != group.end()) held.push_back({end, grid.side_position(a, end), *found});
  }
  return held;
}

/// The conditions L u = g on a line of values, and two ways to meet them. Since L Φ = L S = I,
/// adding either Φ (g − L u) or S (g − L u) to u does so.
struct LineConditions {
  Stencil read;    ///< L
  Stencil smooth;  ///< Φ, which fades inward.
  Stencil sharp;   ///< S, which changes only the outermost values.
};

/// Returns Φ (L Φ)⁻¹, for one or two conditions.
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

/// The conditions on a component along axis a, if there are any. `part` is the blend's reach as a
/// part of the axis.
std::optional<LineConditions> line_conditions(const ValueLocations& locations, int c, int a,
                                              const std::vector<HeldEnd>& ends, double part) {
  const Grid& grid = locations.grid();
  const double width = part * locations.extent().at(grid.axes[a].direction());
  if (!ends.empty()) return held_ends(grid.positions(c, a), ends, width);
  if (repeats_end(grid, c, a)) return joined_ends(grid.positions(c, a), width);
  return std::nullopt;
}

/// Where a mask hides part of a side, the side's residual is NaN. This continues the residual into
/// such gaps, layer by layer, so that the edge of the mask casts no step into the field.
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

class GridBlend : public SideBlend {
public:
  GridBlend(const ResolvedGeometry& geometry, const ValueLocations& locations,
            const std::vector<Symmetry>& group, const BlendOptions& options)
      : locations_(locations) {
    for (int c = 0; c < locations.components(); ++c) add_steps(geometry, c, group, options);
  }
  void apply(Field& field, const Formula& boundary) const override;
  [[nodiscard]] SideDepartures measure(const Field& field, const Formula& boundary) const override;

private:
  /// The conditions on one component along one axis.
  struct Step {
    int component;
    int axis;
    std::vector<HeldEnd> ends;  ///< Empty on a periodic axis.
    /// For each axis, the coordinates of the conditions along it.
    std::vector<std::vector<double>> lines;
    /// The matrices of LineConditions, applied to every line.
    TensorProduct read, smooth, sharp;
  };
  void add_steps(const ResolvedGeometry& geometry, int c, const std::vector<Symmetry>& group,
                 const BlendOptions& options);
  /// Where the condition with this index is.
  [[nodiscard]] Point point(const Step& step, const Shape& index) const;
  /// Returns g − L u, which is what the field lacks.
  [[nodiscard]] Slab residual(const Step& step, const Field& field, const Formula& boundary) const;

  const ValueLocations& locations_;
  std::vector<Step> steps_;  ///< Where two contradict each other, the earlier wins.
};

void GridBlend::add_steps(const ResolvedGeometry& geometry, int c,
                          const std::vector<Symmetry>& group, const BlendOptions& options) {
  const Grid& grid = locations_.grid();
  std::vector<int> order = grid.xyz_order();
  std::ranges::stable_sort(order, {}, [&](int a) { return grid.axes[a].is_periodic(); });
  std::vector<Stencil> identities;
  for (int a = 0; a < grid.dimension(); ++a)
    identities.push_back(Stencil::identity(locations_.shape(c).at(a)));
  // Along each axis that is done, this holds I − S L. A blend that passes through it cannot disturb
  // that axis's conditions.
  std::vector<Stencil> guards = identities;
  for (const int a : order) {
    const std::vector<HeldEnd> held =
        options.has_boundary ? find_held_ends(geometry, a, group) : std::vector<HeldEnd>();
    const std::optional<LineConditions> line =
        line_conditions(locations_, c, a, held, options.width);
    if (!line) continue;

    std::vector<std::vector<double>> lines;
    for (int b = 0; b < grid.dimension(); ++b) lines.push_back(grid.positions(c, b));
    for (std::size_t k = 0; k < held.size(); ++k) lines[a][k] = held[k].position;
    const auto along = [&](std::vector<Stencil> factors, const Stencil& factor) {
      factors[a] = factor;
      return TensorProduct(locations_.comm(), std::move(factors));
    };
    steps_.push_back({c, a, held, lines, along(identities, line->read), along(guards, line->smooth),
                      along(identities, line->sharp)});
    guards[a] = identities[a] + (line->sharp * line->read).scaled(-1);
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
      const Symmetry& symmetry = step.ends[index[step.axis]].to_given;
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
  // A second, sharp pass removes the rounding of the first. It also serves the corners where a mask
  // hides the side that would have had precedence.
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
      if (!step.ends.empty() && !std::isnan(lack.values()[p])) ++result.prescribed_values;
    }
    (step.ends.empty() ? result.periodic : result.boundary).merge(locations_.comm(), local);
  }
  result.prescribed_values = locations_.comm().sum(result.prescribed_values);
  return result;
}

}  // namespace

bool repeats_end(const Grid& grid, int component, int axis) {
  const Axis& along = grid.axes[axis];
  return along.repeated_end || (along.is_periodic() && grid.location == Location::faces &&
                                component == axis && along.faces == Faces::both);
}

std::unique_ptr<SideBlend> grid_blend(const ResolvedGeometry& geometry,
                                      const ValueLocations& locations,
                                      const std::vector<Symmetry>& group,
                                      const BlendOptions& options) {
  return std::make_unique<GridBlend>(geometry, locations, group, options);
}

std::vector<Stencil> blend_factors(const Geometry& geometry, const BlendOptions& options) {
  const ResolvedGeometry& resolved = geometry.resolved();
  if (!resolved.is_whole_box() || resolved.grid.location == Location::faces) {
    refuse(
        "the blend is a product along the axes only on the nodes or centres of a whole grid. Give "
        "such a field");
  }
  const ValueLocations locations(geometry, 1, false);
  std::vector<Stencil> factors;
  for (int a = 0; a < resolved.dimension; ++a) {
    const std::vector<HeldEnd> held =
        options.has_boundary ? find_held_ends(resolved, a, {Symmetry{}}) : std::vector<HeldEnd>();
    Stencil& factor = factors.emplace_back(Stencil::identity(resolved.grid.axes[a].size()));
    if (const auto line = line_conditions(locations, 0, a, held, options.width))
      factor = factor + (line->smooth * line->read).scaled(-1);
  }
  return factors;
}

}  // namespace divfree
