#include "divfree/enforce/values/slope_blend.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "divfree/arrays/tensor_product.hpp"
#include "divfree/base/error.hpp"
#include "divfree/enforce/values/line_conditions.hpp"
#include "divfree/enforce/values/neumann.hpp"
#include "divfree/enforce/values/normal_slopes.hpp"

namespace divfree {
namespace {

/// What one axis of a component already has to meet.
struct AxisState {
  std::vector<double> x;
  std::vector<HeldEnd> held;
  Stencil guard;  ///< A change that has passed through it disturbs none of that.

  /// Rises from 0 on the held ends to 1 at the distance `reach` from them.
  [[nodiscard]] Stencil away_from_held(double reach) const {
    std::vector<double> weights(x.size(), 1);
    for (const HeldEnd& end : held) {
      for (std::size_t i = 0; i < x.size(); ++i)
        weights[i] *= 1 - fade(std::abs(x[i] - end.position) / reach);
    }
    return guard * Stencil::diagonal(weights);
  }
};

/// Corrects one side after another, by multiples of d φ(d / reach) at the distance d from it.
///
/// Beside a side with boundary values, a correction that reaches far would end in a step. So the
/// lack is split into parts, and each reaches only as far as it lies from such sides.
class GridSlopeBlend final : public SlopeBlend {
public:
  GridSlopeBlend(const ResolvedGeometry& geometry, const ValueLocations& locations,
                 const Field& marks, const std::vector<Symmetry>& group,
                 const BlendOptions& options)
      : locations_(locations) {
    for (int c = 0; c < locations.components(); ++c) add_component(geometry, c, group, options);
    const auto one = [](int /*component*/, const Point& /*place*/, const Point& /*normal*/) {
      return 1.0;
    };
    has_sites = measure(marks, one).value > 0;
  }
  void apply(Field& field, const SlopeFormula& slope) const override;
  [[nodiscard]] Departure measure(const Field& field, const SlopeFormula& slope) const override;

private:
  struct Level {
    TensorProduct part;  ///< Picks its part of what is still lacking.
    TensorProduct lift;  ///< Turns that into a change of the field.
  };
  /// The condition on one component at one side.
  struct Step {
    int component;
    int axis;
    Point normal;
    std::vector<std::vector<double>> lines;  ///< The coordinates of the side along each axis.
    TensorProduct read;
    /// Drops the lack on the box's edges, where the condition of an earlier side wins.
    TensorProduct guard;
    std::vector<Level> levels;
  };

  void add_component(const ResolvedGeometry& geometry, int c, const std::vector<Symmetry>& group,
                     const BlendOptions& options);
  /// Also adds the side to the guard of its axis.
  void add_side(int c, int a, int end, double reach, std::vector<AxisState>& axes);
  [[nodiscard]] Point point(const Step& step, const Shape& index) const;
  /// What the derivative lacks at each point of the side.
  [[nodiscard]] Slab residual(const Step& step, const Field& field,
                              const SlopeFormula& slope) const;

  const ValueLocations& locations_;
  std::vector<Step> steps_;
};

Slab applied(const TensorProduct& product, const Slab& values) {
  Slab result(values.comm(), product.result_shape());
  product.apply(values, result);
  return result;
}

void GridSlopeBlend::add_component(const ResolvedGeometry& geometry, int c,
                                   const std::vector<Symmetry>& group,
                                   const BlendOptions& options) {
  const Grid& grid = locations_.grid();
  std::vector<AxisState> axes(grid.dimension());
  for (int a = 0; a < grid.dimension(); ++a) {
    AxisState& axis = axes[a];
    axis.x = grid.positions(c, a);
    if (options.has_boundary) axis.held = find_held_ends(geometry, a, group);
    const std::optional<LineConditions> line =
        line_conditions(locations_, c, a, axis.held, options.width);
    axis.guard = line ? line->guard() : Stencil::identity(std::ssize(axis.x));
  }
  for (const int a : grid.xyz_order()) {
    for (const int end : {0, 1}) {
      if (!takes_neumann(geometry, grid.axes[a], end)) continue;
      if (std::ranges::count(axes[a].held, end, &HeldEnd::end) > 0) {
        refuse(
            "{} carries the boundary values to side {}, which also takes {}. Mark it fixed in {}",
            Option{"symmetry"}, grid.axes[a].side_name(end), Option{"neumann"}, Option{"bc"});
      }
      add_side(c, a, end, options.width * locations_.extent().at(grid.axes[a].direction()), axes);
    }
  }
}

void GridSlopeBlend::add_side(int c, int a, int end, double reach, std::vector<AxisState>& axes) {
  const Grid& grid = locations_.grid();
  const std::vector<double>& x = axes[a].x;
  const Index n = std::ssize(x);
  const double side = grid.side_position(a, end);
  const Stencil read = end_slope(grid, c, a, end, SlopeRule::enforced);
  double own_gain = 0;
  for (const Stencil::Entry& entry : read.entries()) own_gain += std::abs(entry.value);
  gain = std::max(gain, own_gain);

  // This takes `own` along the axis, and across(state) along each of the others.
  const auto product = [&](const Stencil& own, const auto& across) {
    std::vector<Stencil> factors(axes.size(), own);
    for (int b = 0; b < grid.dimension(); ++b) {
      if (b != a) factors[b] = across(axes[b]);
    }
    return factors;
  };
  const auto planned = [&](const SideFactors::Product& factors) {
    return TensorProduct(locations_.comm(), factors);
  };
  const auto unchanged = [](const AxisState& axis) {
    return Stencil::identity(std::ssize(axis.x));
  };
  const Stencil single = Stencil::identity(1);
  SideFactors factors{.axis = a,
                      .read = product(read, unchanged),
                      .guard = product(single, [](const AxisState& axis) { return axis.guard; }),
                      .levels = {}};
  Step step{c, a, {}, {}, planned(factors.read), planned(factors.guard), {}};
  step.normal.at(grid.axes[a].direction()) = end == 0 ? -1 : 1;
  bool meets_held = false;
  for (int b = 0; b < grid.dimension(); ++b) {
    step.lines.push_back(b == a ? std::vector{side} : axes[b].x);
    meets_held = meets_held || (b != a && !axes[b].held.empty());
  }

  const double least_reach = std::abs(x[end == 0 ? 3 : n - 4] - side);
  reach = std::max(reach, least_reach);
  for (bool is_last = false; !is_last; reach /= 2) {
    is_last = !meets_held || reach < 2 * least_reach;
    std::vector<Stencil::Entry> profile;
    for (Index i = 0; i < n; ++i)
      profile.push_back({i, 0, (x[i] - side) * fade(std::abs(x[i] - side) / reach)});
    const auto share = [&](const AxisState& axis) {
      return is_last ? axis.guard : axis.away_from_held(reach);
    };
    const auto& [part, lift] = factors.levels.emplace_back(
        product(single, share),
        product(normalised(read, axes[a].guard * Stencil(n, 1, profile)), unchanged));
    step.levels.push_back({planned(part), planned(lift)});
  }
  if (c == 0) sides.push_back(std::move(factors));
  steps_.push_back(std::move(step));
  const Stencil sharp = normalised(read, {n, 1, {{end == 0 ? 0 : n - 1, 0, 1}}});
  axes[a].guard = LineConditions{.read = read, .sharp = sharp}.guard() * axes[a].guard;
}

Point GridSlopeBlend::point(const Step& step, const Shape& index) const {
  Point place{};
  for (std::size_t a = 0; a < step.lines.size(); ++a)
    place[locations_.grid().axes[a].direction()] = step.lines[a][index[a]];
  return place;
}

Slab GridSlopeBlend::residual(const Step& step, const Field& field,
                              const SlopeFormula& slope) const {
  Slab lack = applied(step.read, field[step.component]);
  locations_.comm().fail_together([&] {
    for (Index p = 0; p < lack.size(); ++p) {
      double& value = lack.values()[p];
      if (!std::isnan(value))
        value = slope(step.component, point(step, lack.index_of(p)), step.normal) - value;
    }
  });
  return lack;
}

void GridSlopeBlend::apply(Field& field, const SlopeFormula& slope) const {
  for (const Step& step : steps_) {
    Slab lack = residual(step, field, slope);
    fill_gaps(lack, step.axis);
    for (double& value : lack.values()) value = std::isnan(value) ? 0 : value;
    lack = applied(step.guard, lack);
    for (const Level& level : step.levels) {
      const Slab part = applied(level.part, lack);
      level.lift.apply(part, field[step.component], Store::add);
      lack.add(-1, part);
    }
  }
}

Departure GridSlopeBlend::measure(const Field& field, const SlopeFormula& slope) const {
  Departure result;
  for (const Step& step : steps_) {
    const Slab lack = applied(step.guard, residual(step, field, slope));
    Departure local;
    for (Index p = 0; p < lack.size(); ++p)
      local.include(lack.values()[p], [&] { return point(step, lack.index_of(p)); });
    result.merge(locations_.comm(), local);
  }
  return result;
}

}  // namespace

std::unique_ptr<SlopeBlend> make_slope_blend(const Geometry& geometry,
                                             const ValueLocations& locations, const Field& marks,
                                             const std::vector<Symmetry>& group,
                                             const BlendOptions& options) {
  if (geometry.domain() == nullptr) return mesh_slope_blend(geometry, locations, options);
  if (geometry.resolved().mask_edge == Side::fixed) {
    refuse("{} cannot be enforced together with {}. Drop one of the two", Option{"neumann"},
           Option{"bc", "mask=fixed"});
  }
  return std::make_unique<GridSlopeBlend>(geometry.resolved(), locations, marks, group, options);
}

}  // namespace divfree
