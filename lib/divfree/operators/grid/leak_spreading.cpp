#include "divfree/operators/grid/leak_spreading.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "divfree/operators/grid/blur.hpp"
#include "divfree/operators/grid/box_spreading.hpp"
#include "divfree/operators/grid/grid_values.hpp"
#include "divfree/operators/grid/radial_axis.hpp"
#include "divfree/operators/point_weights.hpp"

namespace divfree {
namespace {

/// Along an axis that runs beside the wall, takes the imbalances to the speed through the wall that
/// they imply at the points.
Stencil per_area(const AxisOperator& op, const Axis& axis) {
  // A corner's imbalance comes from two walls, so it is replaced by an extrapolation.
  const std::array corners{is_wall(axis.sides[0]), is_wall(axis.sides[1])};
  return op.rows_to_points * continued_ends(op.row_positions, corners) *
         Stencil::diagonal(op.inverse_row_widths());
}

/// Spreads the radial flow out of an axis of symmetry, which lies at the start of axis c. That flow
/// diverges like 1 / r, so noise must not be carried far. Only the part that is smooth along the
/// axis fades as it would from a wall, and the rest fades within the thinnest cells.
void add_axis_steps(std::vector<SpreadingStep>& steps, const Domain& domain,
                    std::span<const AxisOperator> axes, int c, bool is_thin) {
  const Grid& grid = domain.grid();
  const Axis& radius = grid.axes[c];
  // The axis has no area, so the flow shows by the first row's outer face.
  const double area = axes[c].difference.row_sums()[0];
  if (area == 0) return;
  const Stencil first_row = end_entry(axes[c].rows(), 0).scaled(1 / area);
  const Axis& along = grid.axes[1 - c];
  const Stencil speeds = per_area(axes[1 - c], along);
  const auto add = [&](const Stencil& part, const Stencil& decay) {
    std::vector<Stencil> read(2, part);
    std::vector<Stencil> extend(2, Stencil::identity(along.size()));
    read[c] = first_row;
    extend[c] = decay;
    steps.push_back(
        {c, with(grid.shape(), c, 1), {domain.comm(), read}, {}, {domain.comm(), extend}});
  };
  const Stencil smooth = gaussian(along, along.size()) * speeds;
  add(smooth, decay_from_side(grid, c, c, 0, is_closed(radius.sides[1])));
  if (!is_thin) return;
  const double reach = std::sqrt(radius.width(0) * step_along_sides(grid, c)) / 2;
  std::vector<Stencil::Entry> decay;
  for (Index i = 0; i < radius.size(); ++i)
    decay.push_back({i, 0, std::exp((radius.points()[0] - radius.points()[i]) / reach)});
  add(speeds + smooth.scaled(-1), {radius.size(), 1, std::move(decay)});
}

/// A uniform flow along a radius diverges even without a wall. The flow r has the divergence 2, so
/// what its balance has beyond that crosses the wall.
double radial_wall_area(const GridValues& values, const Discretisation& parts, Index r) {
  const int radial = values.grid.curved_axis();
  const int direction = values.grid.metric.curved_direction;
  const Discretisation::Row& row = parts.rows[r];
  if (row.volume == 0) return 0;
  const SparseRows& rows = parts.divergence;
  double outflow = -2 * row.volume;
  for (Index k = rows.starts[r]; k < rows.starts[r + 1]; ++k) {
    const auto [c, position] = parts.layout.locate(rows.columns[k]);
    if (c != radial) continue;
    // The girths have the radius at which the scheme takes a value, which may not be its place.
    const double girth = values.axes[c].girths[unflat(position, parts.layout.shapes()[c]).at(c)];
    outflow += rows.values[k] * girth / (2 * std::numbers::pi);
  }
  return outflow / std::max(row.place.at(direction), values.grid.axes[radial].width(0) / 2);
}

/// The vector area A of the wall in each control volume. Component c of it is the balance of a
/// uniform flow of unit speed along axis c.
Field wall_areas(const GridValues& values, const Discretisation& parts) {
  const int dimension = parts.layout.components();
  Field areas =
      FlatLayout(parts.layout.comm(), std::vector(dimension, parts.balance_shape)).make_field();
  const SparseRows& rows = parts.divergence;
  for (Index r = 0; r < rows.size(); ++r) {
    for (Index k = rows.starts[r]; k < rows.starts[r + 1]; ++k)
      areas[parts.layout.locate(rows.columns[k]).first].values()[r] += rows.values[k];
    for (int c = 0; c < dimension; ++c) {
      double& area = areas[c].values()[r];
      if (is_radius(values.grid, c)) area = radial_wall_area(values, parts, r);
      // Away from walls, the sum is only rounding.
      if (std::abs(area) < 1e-6 * parts.rows[r].sections.at(c)) area = 0;
    }
  }
  return areas;
}

SlabMap::Add scaling(const Slab& factors) {
  return [factors = std::vector(factors.values().begin(), factors.values().end())](const Slab& from,
                                                                                   Slab& to) {
    for (std::size_t r = 0; r < factors.size(); ++r)
      to.values()[r] += factors[r] * from.values()[r];
  };
}

}  // namespace

std::vector<SpreadingStep> box_leak_spreading(const Domain& domain,
                                              std::span<const AxisOperator> axes,
                                              const CorrectionOptions& options) {
  const Grid& grid = domain.grid();
  std::vector<SpreadingStep> steps;
  if (grid.location != Location::centres || !options.spreads_leaks()) return steps;
  for (int c = 0; c < grid.dimension(); ++c) {
    const Axis& axis = grid.axes[c];
    for (const int end : {0, 1}) {
      // If the first cell is not thin, its imbalance comes mostly from the flow along the wall.
      const bool is_thin = axis.width(end * (axis.size() - 1)) < step_along_sides(grid, c);
      if (is_radius(grid, c) && axis.collapsed.at(end) && grid.dimension() == 2)
        add_axis_steps(steps, domain, axes, c, is_thin && !axis.is_uniform());
      const double area = axes[c].ends.at(end).girth;
      if (!is_wall(axis.sides.at(end)) || axis.is_uniform() || !is_thin || area == 0) continue;
      std::vector<Stencil> read;
      std::vector<Stencil> extend;
      for (int a = 0; a < grid.dimension(); ++a) {
        read.push_back(a == c ? end_entry(axes[a].rows(), end).scaled((end == 0 ? 1 : -1) / area)
                              : per_area(axes[a], grid.axes[a]));
        extend.push_back(a == c
                             ? decay_from_side(grid, c, a, end, is_closed(axis.sides.at(1 - end)))
                             : Stencil::identity(grid.axes[a].size()));
      }
      steps.push_back(
          {c, with(grid.shape(), c, 1), {domain.comm(), read}, {}, {domain.comm(), extend}});
    }
  }
  return steps;
}

std::vector<SpreadingStep> cut_leak_spreading(const GridValues& values,
                                              const Discretisation& parts) {
  // A velocity u at a wall of vector area A leaves the imbalance A · u. The blurred imbalance over
  // the blurred |A| is the speed through the wall, carried a few cells into the fluid.
  const Comm& comm = parts.layout.comm();
  const Blur blur(comm, values.grid, parts.balance_shape);
  Field areas = wall_areas(values, parts);
  Slab sizes(comm, parts.balance_shape);
  for (const Slab& area : areas) {
    std::ranges::transform(sizes.values(), area.values(), sizes.values().begin(),
                           [](double size, double part) { return std::hypot(size, part); });
  }
  const Slab near_sizes = blur(sizes);

  std::vector<SpreadingStep> steps;
  for (int c = 0; c < values.dimension(); ++c) {
    for (Index r = 0; r < sizes.size(); ++r) {
      if (sizes.values()[r] > 0) areas[c].values()[r] /= sizes.values()[r] * near_sizes.values()[r];
    }
    std::vector<Stencil> factors;
    for (int a = 0; a < values.dimension(); ++a) {
      factors.push_back(values.on_faces && a == c
                            ? values.cells_beside_faces(a) * values.axes[a].rows_to_points
                            : values.axes[a].rows_to_points);
    }
    const SlabMap to_values(comm, factors);
    const SlabMap extend([=](const Slab& from, Slab& to) { to_values.forward(blur(from), to); },
                         [=](const Slab& from, Slab& to) {
                           Slab rows(to.comm(), to.shape());
                           to_values.transposed(from, rows);
                           to.add(1, blur(rows));
                         });
    const SlabMap::Add read = scaling(areas[c]);
    steps.push_back({c, parts.balance_shape, {read, read}, {}, extend});
  }
  return steps;
}

}  // namespace divfree
