#include "divfree/operators/grid/potential_axis.hpp"

#include <numbers>

#include "divfree/base/error.hpp"
#include "divfree/operators/grid/radial_axis.hpp"
#include "divfree/operators/grid/schemes/collocated.hpp"
#include "divfree/operators/potentials.hpp"

namespace divfree {
namespace {

using Entries = std::vector<Stencil::Entry>;

Stencil inverse_diagonal(std::vector<double> values) {
  for (double& value : values) value = 1 / value;
  return Stencil::diagonal(values);
}

/// The stencil whose row i picks entry i + shift, wrapped round.
Stencil shifted(Index rows, Index columns, Index shift) {
  std::vector<Index> picked(rows);
  for (Index i = 0; i < rows; ++i) picked[i] = (i + shift) % columns;
  return Stencil::selection(picked, columns);
}

/// A basis of the vectors on which both functionals vanish. Away from the ends it is the unit
/// vectors. At an end, vector k cancels the functional's term k against all the terms before it, by
/// the change of least norm. That makes the vectors orthogonal under the weights.
Stencil vanishing_basis(const std::array<Stencil, 2>& sides, const std::vector<double>& weights) {
  const Index n = std::ssize(weights);
  Entries entries;
  for (Index i = 1; i + 1 < n; ++i) entries.push_back({i, i - 1, 1});
  for (const int end : {0, 1}) {
    Entries terms = sides.at(end).entries();
    if (end == 1) std::ranges::reverse(terms);
    double gain = 0;
    for (std::size_t k = 1; k < terms.size(); ++k) {
      gain += terms[k - 1].value * terms[k - 1].value / weights[terms[k - 1].column];
      for (std::size_t j = 0; j < k; ++j) {
        entries.push_back({terms[j].column, terms[k].column - 1,
                           -terms[k].value * terms[j].value / weights[terms[j].column] / gain});
      }
    }
  }
  return {n, n - 2, std::move(entries)};
}

std::vector<double> squared_norms(const Stencil& basis, const std::vector<double>& weights) {
  std::vector<double> norms(basis.columns());
  for (const auto& [i, k, value] : basis.entries()) norms[k] += weights[i] * value * value;
  return norms;
}

/// Takes the edges of a radius to the middles of its cells, linearly in r².
Stencil interpolation_in_discs(const Axis& axis) {
  Entries entries;
  for (Index i = 0; i < axis.size(); ++i) {
    const double low = axis.edges()[i];
    const double high = axis.edges()[i + 1];
    const double share = (3 * low + high) / (4 * (low + high));
    entries.insert(entries.end(), {{i, i, 1 - share}, {i, i + 1, share}});
  }
  return {axis.size(), axis.size() + 1, std::move(entries)};
}

}  // namespace

PotentialAxis::PotentialAxis(const Axis& given, Location location, Scheme scheme) {
  const Axis axis = given.opened();
  const bool periodic = axis.is_periodic();
  if (!periodic) require_points(axis, location == Location::faces ? 2 : 4, "a potential");
  open = axis_operators({location, {axis}}, scheme)[0];
  const Index cells = axis.size();
  const bool on_corners = has_potential_on_corners(scheme);
  const bool repeats = open.normal_repeats;
  const Index points =
      on_corners && (!periodic || (location == Location::faces && repeats)) ? cells + 1 : cells;
  const Index distinct = repeats ? points - 1 : points;
  const Stencil unfold = shifted(points, distinct, 0);
  fold = inverse_diagonal(unfold.transposed().row_sums()) * unfold.transposed();
  to_own = shifted(cells, points, 0);
  std::array<Stencil, 2> sides{end_entry(points, 0), end_entry(points, 1)};
  if (on_corners) {
    const Stencil low = shifted(cells, distinct, 0);
    const Stencil high = shifted(cells, distinct, 1);
    std::vector<double> widths(cells);
    for (Index i = 0; i < cells; ++i)
      widths[i] = open.tangential_repeats ? open.tangential_weights[i] * (i % distinct == 0 ? 2 : 1)
                                          : axis.width(i);
    derivative = inverse_diagonal(widths) * (high + low.scaled(-1));
    const Stencil mean = (low + high).scaled(0.5);
    const Index stored = std::ssize(open.normal_weights);
    to_normal =
        (scheme == Scheme::box ? mean
                               : shifted(stored, distinct, axis.faces == Faces::high ? 1 : 0)) *
        fold;
    weights = (mean * fold).transposed() * open.tangential_weights;
  } else {
    derivative = unfold * inverse_diagonal(open.area.row_sums()) * open.difference * unfold;
    to_normal = unfold * fold;
    weights = open.normal_weights;
    sides = {open.ends[0].value, open.ends[1].value};
  }
  basis = periodic ? unfold : vanishing_basis(sides, weights);
  own_basis = to_own.transposed() * shifted(cells, open.tangential_repeats ? cells - 1 : cells, 0);
}

/// The flux through the disc within a radius is 2πψ, so the axial flow is 2π ∂ψ/∂s for s = πr².
PotentialAxis PotentialAxis::of_radius(const Axis& given, Location location, Scheme scheme) {
  constexpr double turn = 2 * std::numbers::pi;
  const Axis axis = opened_radius(given);
  PotentialAxis result(axis, location, scheme);
  const AxisOperator of_flux = radial_flux_operator(axis, location, scheme);
  const std::vector<double>& rings = of_flux.tangential_weights;
  if (has_potential_on_corners(scheme)) {
    result.derivative = Stencil::diagonal(result.open.tangential_weights) * result.derivative;
  } else {
    result.derivative = of_flux.difference;
    result.basis = vanishing_basis({of_flux.ends[0].value, of_flux.ends[1].value}, result.weights);
  }
  result.derivative = inverse_diagonal(rings).scaled(turn) * result.derivative;
  if (scheme == Scheme::box) result.to_normal = interpolation_in_discs(axis);
  std::vector<double> inverse_radii = of_flux.girths;
  for (double& value : inverse_radii) value = value > 0 ? turn / value : 0;
  result.to_normal = Stencil::diagonal(inverse_radii) * result.to_normal;
  for (double& weight : result.weights) weight *= turn;
  result.open = radial_operator(axis, location, scheme);
  return result;
}

AxisOperator PotentialAxis::across() const {
  AxisOperator op = open;
  op.difference =
      (derivative * fold * basis).transposed() * Stencil::diagonal(open.tangential_weights);
  op.area = (to_normal * basis).transposed() * Stencil::diagonal(open.normal_weights);
  op.normal_weights = open.tangential_weights;
  op.tangential_weights = open.normal_weights;
  op.row_steps = squared_norms(basis, weights);
  if (!open.has_constant_mode) op.checkerboard.clear();
  return op;
}

AxisOperator PotentialAxis::along() const {
  AxisOperator op = open;
  op.area = (to_own * own_basis).transposed() * Stencil::diagonal(open.tangential_weights);
  op.difference = op.area * derivative * fold * basis;
  op.normal_weights = squared_norms(basis, weights);
  op.row_steps = op.area.row_sums();
  op.has_constant_mode = true;
  op.mass_checkerboard.clear();
  return op;
}

}  // namespace divfree
