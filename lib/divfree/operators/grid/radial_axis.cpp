#include "divfree/operators/grid/radial_axis.hpp"

#include <algorithm>
#include <array>
#include <numbers>
#include <utility>

#include "divfree/base/error.hpp"
#include "divfree/operators/grid/schemes/scheme_operators.hpp"

namespace divfree {
namespace {

const Metric rings = Metric::axisymmetric(0);

double side_radius(const Axis& axis, Location location, int end) {
  const std::vector<double>& line = location == Location::nodes ? axis.points() : axis.edges();
  return axis.collapsed.at(end) ? 0 : end == 0 ? line.front() : line.back();
}

double middle(const Axis& axis, Index cell) {
  return (axis.edges()[cell] + axis.edges()[cell + 1]) / 2;
}

/// The s of a radius, less that of the first point. No difference sees that constant, which would
/// only cost digits far from the axis.
double disc(const Axis& axis, double radius) {
  return std::numbers::pi * (radius - axis.points()[0]) * (radius + axis.points()[0]);
}

/// On centres, central2 extrapolates linearly to a side that is not smooth. Here that is done in s,
/// so that the last row has the same area whatever the kind of its side.
void extrapolate_in_discs(AxisOperator& op, const Axis& axis, int end) {
  if (op.ends.at(end).value.entries().empty()) return;
  const Index n = axis.size();
  const Index outer = end == 0 ? 0 : n - 1;
  const Index inner = end == 0 ? 1 : n - 2;
  const double last = disc(axis, axis.points()[outer]);
  const double beyond = (disc(axis, side_radius(axis, Location::centres, end)) - last) /
                        (last - disc(axis, axis.points()[inner]));
  op.ends.at(end).value = Stencil(1, n, {{0, outer, 1 + beyond}, {0, inner, -beyond}});
  // The row is that value less the mean of the same two, so it only changes by a factor.
  std::vector<double> factors(n, 1);
  factors[outer] = beyond + 0.5;
  op.difference = Stencil::diagonal(factors) * op.difference;
  if (!op.checkerboard.empty()) op.checkerboard[outer] /= factors[outer];
}

AxisOperator central_differences(const Axis& axis, Location location, Scheme scheme) {
  AxisOperator op = planar_operator(axis, location, scheme);
  for (const int end : {0, 1}) {
    if (location == Location::centres && op.central_reach == 1 && !axis.has_smooth_end(end))
      extrapolate_in_discs(op, axis, end);
  }
  return op;
}

/// Gives each node or cell its true area across the axis of symmetry.
void use_areas(AxisOperator& op, std::vector<double> areas) {
  std::vector<double> factors(areas.size());
  for (std::size_t i = 0; i < areas.size(); ++i) factors[i] = areas[i] / op.tangential_weights[i];
  op.area = op.area * Stencil::diagonal(factors);
  op.tangential_weights = std::move(areas);
}

AxisOperator central_rings(const Axis& axis, Location location, Scheme scheme) {
  if (scheme == Scheme::central4 && location == Location::nodes && axis.collapsed[0]) {
    refuse("scheme central4 gives no volume to a node on the axis of symmetry. Use {}",
           Option{"scheme", "central2"});
  }
  std::vector<double> discs;
  for (const double radius : axis.points()) discs.push_back(disc(axis, radius));
  // A first node that is kept a little off the axis has m = 0, so it must have the axis's s too.
  if (location == Location::nodes) discs[0] = disc(axis, side_radius(axis, location, 0));
  AxisOperator op = central_differences(axis, location, scheme);
  use_areas(op, central_differences(opened_radius(axis), location, scheme).difference * discs);
  return op;
}

std::vector<double> cell_rings(const Axis& axis) {
  std::vector<double> areas;
  for (Index i = 0; i < axis.size(); ++i)
    areas.push_back(rings.volume_between(axis.edges()[i], axis.edges()[i + 1]));
  return areas;
}

/// A row of scheme box covers the rings between its edge and the middles of the cells beside it.
void use_half_rings(AxisOperator& op, const Axis& axis) {
  std::vector<Stencil::Entry> halves;
  for (const auto& [row, cell, width] : op.area.entries()) {
    const auto [low, high] = std::minmax({op.row_positions[row], middle(axis, cell)});
    halves.push_back({row, cell, rings.volume_between(low, high)});
  }
  op.area = Stencil(op.rows(), axis.size(), std::move(halves));
  op.tangential_weights = cell_rings(axis);
  if (!op.mass_checkerboard.empty()) op.mass_checkerboard = cancelling_signs(op.area.transposed());
}

/// With `centred`, each value is taken to lie in the middle of its cell, as scheme box assumes.
std::vector<double> radial_girths(const Axis& axis, Location location, bool centred) {
  std::vector<double> radii = Grid{location, {axis}}.positions(0, 0);
  for (Index i = 0; centred && i < axis.size(); ++i) radii[i] = middle(axis, i);
  const bool stores_axis =
      location == Location::nodes || (location == Location::faces && axis.faces != Faces::high);
  if (axis.collapsed[0] && stores_axis) radii[0] = 0;
  for (double& radius : radii) radius = rings.volume(radius);
  return radii;
}

}  // namespace

std::vector<int> curl_directions(const Grid& grid) {
  std::vector<int> directions;
  for (int a = 0; a < grid.dimension(); ++a) {
    directions.push_back(grid.metric.is_axisymmetric() ? static_cast<int>(is_radius(grid, a))
                                                       : grid.axes[a].direction());
  }
  return directions;
}

Axis opened_radius(Axis axis) {
  const std::array<bool, 2> collapsed = std::exchange(axis.collapsed, {});
  axis = axis.opened();
  axis.collapsed = collapsed;
  return axis;
}

AxisOperator radial_flux_operator(const Axis& axis, Location location, Scheme scheme) {
  const bool is_central = scheme != Scheme::staggered && scheme != Scheme::box;
  AxisOperator op =
      is_central ? central_rings(axis, location, scheme) : planar_operator(axis, location, scheme);
  if (scheme == Scheme::staggered) use_areas(op, cell_rings(axis));
  if (scheme == Scheme::box) use_half_rings(op, axis);
  op.girths = radial_girths(axis, location, op.balances_corners);
  // A value on the axis is held at 0, but needs a weight all the same.
  for (std::size_t i = 0; i < op.girths.size(); ++i)
    op.normal_weights[i] *= op.girths[i] > 0 ? op.girths[i] : rings.volume(axis.width(0) / 4);
  return op;
}

AxisOperator radial_operator(const Axis& axis, Location location, Scheme scheme) {
  AxisOperator op = radial_flux_operator(axis, location, scheme);
  const Stencil to_flux = Stencil::diagonal(op.girths);
  op.difference = op.difference * to_flux;
  for (const int end : {0, 1}) {
    AxisOperator::End& side = op.ends.at(end);
    side.girth = rings.volume(side_radius(axis, location, end));
    if (side.girth > 0) side.value = (side.value * to_flux).scaled(1 / side.girth);
  }
  return op;
}

std::vector<double> cancelling_signs(const Stencil& pairs) {
  std::vector<double> vector{1};
  for (Index i = 0; i < pairs.rows(); ++i)
    vector.push_back(-vector.back() * pairs.row(i).front().value / pairs.row(i).back().value);
  return vector;
}

}  // namespace divfree
