#include "divfree/operators/grid/grid_sides.hpp"

#include <cmath>
#include <numeric>

#include <Eigen/LU>

#include "divfree/arrays/outer_product.hpp"

namespace divfree {

GridSides::GridSides(const Domain& domain, const std::vector<AxisOperator>& axes)
    : domain_(domain), closed_(std::ranges::all_of(axes, &AxisOperator::has_constant_mode)) {
  for (const int axis : domain.grid().xyz_order()) add_axis(axes, axis);

  for (const auto& factors : null_vector_factors(axes)) add_mode(axes, factors);
  invert_coupling();
}

Side GridSides::kind(const Boundary& boundary) const {
  return domain_.grid().axes[boundary.axis].sides.at(boundary.end);
}

void GridSides::add_axis(const std::vector<AxisOperator>& axes, int axis) {
  const Grid& grid = domain_.grid();
  const AxisOperator& op = axes[axis];
  const auto trace = [&](int component, const Stencil& functional) {
    return Trace(domain_.comm(), grid.component_shape(component), axis, functional,
                 component == axis ? op.normal_weights : op.tangential_weights);
  };
  std::vector<std::vector<double>> areas(axes.size(), {1});
  for (int a = 0; a < grid.dimension(); ++a) {
    if (a != axis) areas[a] = axes[a].area.transposed().row_sums();
  }
  for (const int end : {0, 1}) {
    boundaries_.push_back(
        {axis, end, trace(axis, op.ends.at(end).value), outer_product(domain_.comm(), areas)});
  }
  for (int c = 0; c < grid.dimension(); ++c) {
    const Index n = grid.component_shape(c).at(axis);
    if (c == axis ? op.normal_repeats : op.tangential_repeats) {
      seams_.push_back({c, trace(c, end_entry(n, 0)), trace(c, end_entry(n, 1))});
    }
    for (const int end : {0, 1}) {
      const AxisOperator::End& side = op.ends.at(end);
      if (!side.holds(c == axis)) continue;
      held_.push_back({axis, end, c, grid.axes[axis].sides.at(end) == Side::fixed,
                       trace(c, c == axis ? side.value : end_entry(n, end))});
    }
  }
}

void GridSides::add_mode(const std::vector<AxisOperator>& axes,
                         const std::vector<std::vector<double>>& factors) {
  Mode mode;
  for (std::size_t b = 0; b < boundaries_.size(); ++b) {
    const auto& [axis, end, trace, areas] = boundaries_[b];
    // Differences of a constant leave the flux through the sides; those of a checkerboard vanish.
    const bool is_constant = factors[axis] != axes[axis].checkerboard;
    if (kind(boundaries_[b]) != Side::fixed || !is_constant) continue;
    double apply_inverse_weights = 0;
    for (const auto& [row, i, value] : axes[axis].ends.at(end).value.entries()) {
      apply_inverse_weights += value * value / axes[axis].normal_weights[i];
    }
    const double outward = end == 0 ? -1 : 1;
    std::vector<std::vector<double>> weights(axes.size(), {outward});
    std::vector<std::vector<double>> change(axes.size(), {outward * apply_inverse_weights});
    for (int a = 0; a < std::ssize(axes); ++a) {
      if (a == axis) continue;
      weights[a] = axes[a].area.transposed() * factors[a];
      for (const int other_end : {0, 1}) {
        const bool zeroed = axes[a].ends.at(other_end).holds_tangential &&
                            is_wall(domain_.grid().axes[a].sides.at(other_end));
        if (zeroed) (other_end == 0 ? weights[a].front() : weights[a].back()) = 0;
      }
      change[a] = axes[a].inverse_weights(false) * weights[a];
    }
    mode.push_back(
        {b, outer_product(domain_.comm(), weights), outer_product(domain_.comm(), change)});
  }
  if (!mode.empty()) modes_.push_back(std::move(mode));
}

void GridSides::invert_coupling() {
  if (modes_.empty()) return;
  const Index n = std::ssize(modes_);
  Eigen::MatrixXd coupling = Eigen::MatrixXd::Zero(n, n);
  for (Index k = 0; k < n; ++k) {
    for (Index l = 0; l < n; ++l) {
      for (const ModePart& left : modes_[k]) {
        for (const ModePart& right : modes_[l]) {
          if (left.boundary == right.boundary) coupling(k, l) += dot(left.weights, right.change);
        }
      }
    }
  }
  const Eigen::MatrixXd inverse = coupling.inverse();
  inverse_coupling_.assign(inverse.data(), inverse.data() + inverse.size());
}

Slab GridSides::prescribed(const Held& held, const FixedValues& fixed) const {
  if (fixed.field != nullptr) return held.trace.read((*fixed.field)[held.component]);
  const Grid& grid = domain_.grid();
  std::vector<std::vector<double>> positions(grid.dimension());
  for (int a = 0; a < grid.dimension(); ++a) positions[a] = grid.positions(held.component, a);
  positions[held.axis] = {grid.side_position(held.axis, held.end)};
  Slab values = held.trace.make_values();
  evaluate(fixed.formula, held.component, grid, positions, values);
  return values;
}

void GridSides::join_seams(Field& v) const {
  for (const auto& [c, first, last] : seams_) {
    Slab mean = first.make_values();
    mean.add(0.5, first.read(v[c]));
    mean.add(0.5, last.read(v[c]));
    first.write(v[c], mean);
    last.write(v[c], mean);
  }
}

SolvabilityAdjustment GridSides::impose(Field& v, const FixedValues& fixed) const {
  if (fixed.field != nullptr || fixed.formula) {
    for (const Held& held : held_) {
      if (held.fixed) held.trace.write(v[held.component], prescribed(held, fixed));
    }
  }
  // Where a wall meets a fixed side, the wall decides: nothing may flow through it.
  for (const Held& held : held_) {
    if (!held.fixed) held.trace.clear(v[held.component]);
  }
  join_seams(v);
  return reconcile(v, fixed);
}

void GridSides::clear_held(Field& v) const {
  for (const Held& held : held_) held.trace.clear(v[held.component]);
  join_seams(v);
}

SolvabilityAdjustment GridSides::reconcile(Field& v, const FixedValues& fixed) const {
  if (modes_.empty()) return {};
  std::vector<double> shares(modes_.size());
  for (std::size_t k = 0; k < modes_.size(); ++k) {
    for (const ModePart& part : modes_[k]) {
      const Boundary& side = boundaries_[part.boundary];
      shares[k] += dot(part.weights, side.trace.read(v[side.axis]));
    }
  }
  SolvabilityAdjustment result{.imbalance = closed_ ? shares[0] : 0};
  if (closed_ && !fixed.balance) require_balance(v, shares[0], fixed.precision);

  for (std::size_t b = 0; b < boundaries_.size(); ++b) {
    if (kind(boundaries_[b]) != Side::fixed) continue;
    Slab change = boundaries_[b].trace.make_values();
    for (std::size_t k = 0; k < modes_.size(); ++k) {
      double amount = 0;
      for (std::size_t l = 0; l < modes_.size(); ++l) {
        amount += inverse_coupling_[l * modes_.size() + k] * shares[l];
      }
      for (const ModePart& part : modes_[k]) {
        if (part.boundary == b) change.add(-amount, part.change);
      }
    }
    boundaries_[b].trace.add(v[boundaries_[b].axis], change);
    result.adjustment = std::max(result.adjustment, largest_magnitude(change.values()));
  }
  result.adjustment = domain_.comm().max(result.adjustment);
  return result;
}

void GridSides::require_balance(const Field& v, double net_outflow, double precision) const {
  double fixed_area = 0;
  for (const Boundary& side : boundaries_) {
    if (kind(side) != Side::fixed) continue;
    fixed_area += std::reduce(side.areas.values().begin(), side.areas.values().end());
  }
  const double capacity = std::ranges::max(largest_magnitudes(v)) * domain_.comm().sum(fixed_area);
  if (std::abs(net_outflow) > rounding_imbalance(precision) * capacity) {
    refuse_imbalance("the box", net_outflow, fluxes(v));
  }
}

std::vector<SideFlux> GridSides::fluxes(const Field& u) const {
  std::vector<SideFlux> result;
  for (const Boundary& side : boundaries_) {
    const double flux = dot(side.areas, side.trace.read(u[side.axis]));
    result.push_back({domain_.grid().axes[side.axis].side_name(side.end), kind(side),
                      side.end == 0 ? 0 - flux : flux});
  }
  return result;
}

}  // namespace divfree
