#include "divfree/operators/grid/latitude_axis.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/SparseLU>

#include "divfree/base/error.hpp"
#include "divfree/geometry/sphere.hpp"
#include "divfree/operators/grid/schemes/collocated.hpp"

namespace divfree {
namespace {

using Entries = std::vector<Stencil::Entry>;

/// The identity, but for zeros at the rows of an operator that lie on a pole.
Stencil off_poles(const AxisOperator& op, Index size) {
  std::vector<double> kept(size, 1);
  for (const int end : {0, 1}) kept[end * (size - 1)] = op.ends.at(end).is_pole_row ? 0 : 1;
  return Stencil::diagonal(kept);
}

/// Turns an operator in degrees into one that takes the same difference of v cos φ.
void apply_metric(AxisOperator& op, const Grid& grid, int a) {
  const Metric& metric = grid.metric;
  const double meridian = metric.length(1, 0);
  const Axis& axis = grid.axes[a];
  const bool on_nodes = grid.location == Location::nodes;
  std::vector<double> means = grid.volume_factors(a, on_nodes);
  std::ranges::transform(means, axis.point_widths(on_nodes), means.begin(), std::divides());
  const std::vector<double> positions = grid.positions(a, a);
  for (Index i = 0; i < std::ssize(positions); ++i) {
    op.girths.push_back(metric.length(0, positions[i]));
    // A face on a pole takes its weight from the cell beside it.
    op.normal_weights[i] *= grid.location != Location::faces ? means[i]
                            : op.girths[i] > 0               ? metric.volume(positions[i])
                                               : means[i == 0 ? 0 : axis.size() - 1] / 2;
  }
  op.tangential_weights = Stencil::diagonal(means) * op.tangential_weights;
  op.difference = op.difference * Stencil::diagonal(op.girths);
  op.volume = op.area * Stencil::diagonal(means);
  op.area = op.area.scaled(meridian);
  for (double& step : op.row_steps) step *= meridian;
  for (const int end : {0, 1}) {
    AxisOperator::End& side = op.ends.at(end);
    side.girth = axis.collapsed.at(end) ? 0 : metric.length(0, grid.side_position(a, end));
    if (side.girth > 0) {
      side.value = side.value * Stencil::diagonal(op.girths).scaled(1 / side.girth);
    } else {
      side.holds_normal = false;
    }
  }
}

/// A null vector of Dᵀ on the values that lie on no pole, other than the constant.
std::vector<double> find_checkerboard(const AxisOperator& op) {
  const Index n = op.rows();
  // Each value gives one equation. Those of the poles make way for conditions on the scale.
  std::vector<Eigen::Triplet<double, Index>> triplets;
  Eigen::VectorXd targets = Eigen::VectorXd::Zero(n);
  const Stencil off_pole_values = op.difference * off_poles(op, n);
  for (const auto& [row, column, value] : off_pole_values.entries())
    triplets.emplace_back(column, row, value);
  const bool has_both = op.ends[0].is_pole_row && op.ends[1].is_pole_row;
  for (const int end : {0, 1}) {
    if (!op.ends.at(end).is_pole_row) continue;
    const Index pole = end * (n - 1);
    triplets.emplace_back(pole, has_both ? end : pole, 1);
    targets[pole] = end == 0 ? 1 : -1;
  }
  Eigen::SparseMatrix<double> system(n, n);
  system.setFromTriplets(triplets.begin(), triplets.end());
  const Eigen::SparseLU<Eigen::SparseMatrix<double>> factors(system);
  const Eigen::VectorXd z = factors.solve(targets);
  return {z.begin(), z.end()};
}

/// The operators of the wavenumbers 0, 1 and over 1, as Poles makes them.
std::vector<AxisOperator> operators_of_waves(const AxisOperator& op) {
  const Stencil off_pole_values = off_poles(op, op.difference.columns());
  AxisOperator zonal = op;
  zonal.difference = op.difference * off_pole_values;
  prefer_smooth_solution(zonal);

  AxisOperator first = op;
  first.has_constant_mode = false;
  first.checkerboard.clear();
  first.difference = off_poles(op, op.rows()) * op.difference;
  AxisOperator others = first;
  others.difference = first.difference * off_pole_values;
  // A change of v on a pole brings as large a change of u with it.
  for (const int end : {0, 1}) {
    if (op.ends.at(end).is_pole_row) first.normal_weights[end * (op.difference.columns() - 1)] *= 2;
  }
  return {zonal, first, others};
}

/// Central differences on an axis that reaches a pole.
AxisOperator polar_operator(const Grid& grid, int a, FlatOperator flat) {
  const Axis& axis = grid.axes[a];
  const Metric& metric = grid.metric;
  require_points(axis, 5, "a grid that reaches a pole");
  Axis without_poles = axis;
  for (const int end : {0, 1}) {
    if (!axis.collapsed.at(end)) continue;
    without_poles.sides.at(end) = Side::open;
    without_poles.ends.at(end) = Ends::numpy;
  }
  AxisOperator op = flat(without_poles, grid.location);
  const Index n = axis.size();
  const Stencil to_rows = op.rows_to_points.transposed();
  std::vector<double> edges = axis.edges();
  bool has_checkerboard = !op.checkerboard.empty();
  for (const int end : {0, 1}) {
    AxisOperator::End& side = op.ends.at(end);
    edges[end * n] = axis.collapsed.at(end) ? 180.0 * end - 90 : grid.side_position(a, end);
    if (!axis.collapsed.at(end)) continue;
    const Stencil through_pole = end_entry(op.rows(), end).transposed() * side.value;
    op.difference = op.difference + through_pole.scaled(end == 0 ? 1 : -1);
    side = {.value = Stencil(1, n, {}), .is_pole_row = is_pole_row(axis, end)};
    has_checkerboard = has_checkerboard && side.is_pole_row;
  }
  apply_metric(op, grid, a);

  Entries changes;
  std::vector<double> chords;
  for (Index i = 0; i < n; ++i) {
    // With the chord for its height, a band balances a rigid rotation exactly.
    chords.push_back(2 * metric.planet_radius * std::sin((edges[i + 1] - edges[i]) * degree / 2));
    if (i == 0) continue;
    const double girth = op.edge_girths.emplace_back(metric.length(0, edges[i]));
    for (const Index value : {i - 1, i}) {
      const double change = (girth - op.girths[value]) / 2;
      changes.insert(changes.end(), {{i - 1, value, change}, {i, value, -change}});
    }
  }
  op.difference = op.difference + to_rows * Stencil(n, n, std::move(changes));
  op.area = to_rows * Stencil::diagonal(chords);
  op.has_constant_mode = std::ranges::all_of(axis.sides, is_closed);
  op.checkerboard = has_checkerboard ? find_checkerboard(op) : std::vector<double>();
  if (op.has_pole_row()) op.waves = operators_of_waves(op);
  return op;
}

}  // namespace

AxisOperator latitude_operator(const Grid& grid, Scheme scheme, FlatOperator flat) {
  const int a = grid.curved_axis();
  if (has_pole(grid) && (scheme == Scheme::spectral || scheme == Scheme::central2))
    return polar_operator(grid, a, flat);
  if (has_pole(grid) && scheme != Scheme::staggered) {
    refuse("scheme {} has no meaning at a pole. Drop {}", name(scheme), Option{"scheme"});
  }
  AxisOperator op = flat(grid.axes[a], grid.location);
  if (grid.location == Location::faces && has_pole_row(grid))
    refuse("the centres of a row of cells lie on a pole. Check {}", Option{"location"});
  apply_metric(op, grid, a);
  return op;
}

void prefer_smooth_solution(AxisOperator& op) {
  // The mass is the square of a second difference. A little of the identity makes it definite.
  const Index n = op.rows();
  Entries entries;
  for (Index i = 0; i + 1 < n; ++i)
    entries.insert(entries.end(), {{i, i, 1}, {i, i + 1, -1}, {i + 1, i, -1}, {i + 1, i + 1, 1}});
  op.area = Stencil(n, n, std::move(entries)) + Stencil::identity(n).scaled(1e-3);
  op.tangential_weights.assign(n, 1);
  for (AxisOperator::End& side : op.ends) side.holds_tangential = false;
}

}  // namespace divfree
