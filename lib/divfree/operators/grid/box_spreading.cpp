#include "divfree/operators/grid/box_spreading.hpp"

#include <cmath>
#include <utility>

namespace divfree {
namespace {

/// ℓ, as a share of the length of the axis. Spreading along the normals alone carries a mismatch
/// that waves along the side as far as an even one, which leaves streaks. So ℓ is short at a fixed
/// side, where no shear is at stake.
double reach_along_normals(Side kind) { return kind == Side::fixed ? 0.12 : spreading_length; }

/// The step that spreads one component from one side.
SpreadingStep side_step(const Domain& domain, std::span<const AxisOperator> axes, int component,
                        int axis, int end) {
  const Grid& grid = domain.grid();
  const bool is_normal = component == axis;
  Shape shape = grid.component_shape(component);
  std::vector<Stencil> read;
  std::vector<Stencil> extend;
  for (int a = 0; a < grid.dimension(); ++a) {
    if (a == axis) {
      read.push_back(is_normal ? axes[a].ends.at(end).value : end_entry(shape.at(a), end));
      extend.push_back(
          decay_from_side(grid, component, a, end, axes[a].ends.at(1 - end).holds(is_normal)));
    } else {
      // Where a wall meets a uniform inflow, it sets the corner value to zero. That is no mismatch
      // of the inflow's, so the value at a held corner is replaced by one extrapolated along the
      // side.
      const auto& [low, high] = axes[a].ends;
      read.push_back(continued_ends(grid.positions(component, a),
                                    {low.holds(a == component), high.holds(a == component)}));
      extend.push_back(Stencil::identity(shape.at(a)));
    }
  }
  shape.at(axis) = 1;
  return {component, shape, {domain.comm(), read}, {}, {domain.comm(), extend}};
}

}  // namespace

Stencil continued_ends(const std::vector<double>& positions, std::array<bool, 2> ends) {
  const Index n = std::ssize(positions);
  std::vector<Stencil::Entry> changes;
  for (const int end : {0, 1}) {
    if (!ends.at(end) || n < 3) continue;
    const auto at = [&](Index i) { return end == 0 ? i : n - 1 - i; };
    const double beyond =
        n == 3 ? 0 : (positions[at(0)] - positions[at(1)]) / (positions[at(1)] - positions[at(2)]);
    changes.insert(changes.end(),
                   {{at(0), at(0), -1}, {at(0), at(1), 1 + beyond}, {at(0), at(2), -beyond}});
  }
  return Stencil::identity(n) + Stencil(n, n, std::move(changes));
}

Stencil decay_from_side(const Grid& grid, int component, int axis, int end, bool other_side_holds) {
  const double side = grid.side_position(axis, end);
  const double length = grid.side_position(axis, 1) - grid.side_position(axis, 0);
  const double reach = reach_along_normals(grid.axes[axis].sides.at(end));
  const auto decay = [&](double share) {
    const double rest = (1 - share) / reach;
    return other_side_holds ? std::sinh(rest) : std::cosh(rest);
  };
  std::vector<Stencil::Entry> entries;
  for (const double position : grid.positions(component, axis))
    entries.push_back(
        {std::ssize(entries), 0, decay(std::abs(position - side) / length) / decay(0)});
  return {std::ssize(entries), 1, entries};
}

std::vector<SpreadingStep> box_spreading(const Domain& domain, std::span<const AxisOperator> axes,
                                         const CorrectionOptions& options) {
  const Grid& grid = domain.grid();
  std::vector<SpreadingStep> steps;
  // If two sides disagree at a corner, only the one that is spread later is left without a jump.
  // So no-slip walls, whose shear matters most, come last.
  for (const Side kind : {Side::wall, Side::fixed, Side::noslip}) {
    for (const int a : grid.xyz_order()) {
      for (const int end : {0, 1}) {
        if (grid.axes[a].sides.at(end) != kind || !options.spreads_from(grid.axes[a], end))
          continue;
        for (int c = 0; c < grid.dimension(); ++c) {
          if (axes[a].ends.at(end).holds(c == a))
            steps.push_back(side_step(domain, axes, c, a, end));
        }
      }
    }
  }
  return steps;
}

}  // namespace divfree
