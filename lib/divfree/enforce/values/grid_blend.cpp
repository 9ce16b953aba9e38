#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "divfree/arrays/tensor_product.hpp"
#include "divfree/base/error.hpp"
#include "divfree/enforce/values/line_conditions.hpp"
#include "divfree/enforce/values/side_blend.hpp"

namespace divfree {
namespace {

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
  // Along each axis that is done, this holds the guard of its conditions.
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
    guards[a] = line->guard();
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
