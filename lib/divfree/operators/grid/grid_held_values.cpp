#include "divfree/operators/grid/grid_held_values.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include <Eigen/LU>

#include "divfree/arrays/outer_product.hpp"
#include "divfree/base/error.hpp"
#include "divfree/operators/grid/box_spreading.hpp"
#include "divfree/operators/grid/leak_spreading.hpp"
#include "divfree/operators/imbalance.hpp"

namespace divfree {

GridHeldValues::GridHeldValues(const GridDivergence& divergence, const CorrectionOptions& options)
    : divergence_(divergence),
      is_closed_(std::ranges::all_of(divergence.axes(), &AxisOperator::has_constant_mode)),
      spreading_{.held = box_spreading(divergence.domain(), divergence.axes(), options),
                 .leaks = box_leak_spreading(divergence.domain(), divergence.axes(), options)} {
  for (const int axis : grid().xyz_order()) add_axis(axis);
  for (const auto& factors : null_vector_factors(divergence.axes())) add_mode(factors);
  invert_coupling();
}

void GridHeldValues::add_axis(int axis) {
  const AxisOperator& op = divergence_.axes()[axis];
  for (int c = 0; c < grid().dimension(); ++c) {
    const bool is_normal = c == axis;
    const Shape shape = grid().component_shape(c);
    const auto trace = [&](const Stencil& functional) {
      return Trace(divergence_.comm(), shape, axis, functional,
                   is_normal ? op.normal_weights : op.tangential_weights);
    };
    const Index n = shape.at(axis);
    if (is_normal ? op.normal_repeats : op.tangential_repeats)
      seams_.push_back({c, trace(end_entry(n, 0)), trace(end_entry(n, 1))});
    for (const int end : {0, 1}) {
      const AxisOperator::End& side = op.ends.at(end);
      if (!side.holds(is_normal)) continue;
      held_.push_back({.axis = axis,
                       .end = end,
                       .component = c,
                       .is_fixed = grid().axes[axis].sides.at(end) == Side::fixed,
                       .trace = trace(is_normal ? side.value : end_entry(n, end))});
    }
  }
}

void GridHeldValues::add_mode(const std::vector<std::vector<double>>& factors) {
  const std::vector<AxisOperator>& axes = divergence_.axes();
  Mode mode;
  for (const BoxSide& side : divergence_.sides()) {
    const AxisOperator& op = axes[side.axis];
    // Summed with a constant, the differences along an axis leave the flux through its sides.
    // Summed with a checkerboard, they leave nothing.
    if (side.kind != Side::fixed || factors[side.axis] == op.checkerboard) continue;
    // This is f W⁻¹ fᵀ, where the stencil f gives the normal component on the side.
    double gain = 0;
    for (const auto& [row, i, value] : op.ends.at(side.end).value.entries())
      gain += value * value / op.normal_weights[i];
    const double outward = (side.end == 0 ? -1 : 1) * op.ends.at(side.end).girth;
    std::vector<std::vector<double>> weights(axes.size(), {outward});
    std::vector<std::vector<double>> change(axes.size(), {outward * gain});
    for (int a = 0; a < std::ssize(axes); ++a) {
      if (a == side.axis) continue;
      weights[a] = axes[a].area.transposed() * factors[a];
      // A value that an adjoining wall holds at zero takes no part.
      for (const int end : {0, 1}) {
        if (axes[a].ends.at(end).holds_tangential && is_wall(grid().axes[a].sides.at(end)))
          (end == 0 ? weights[a].front() : weights[a].back()) = 0;
      }
      change[a] = axes[a].inverse_weights(false) * weights[a];
    }
    const Comm& comm = divergence_.comm();
    mode.push_back({&side, outer_product(comm, weights), outer_product(comm, change)});
  }
  if (!mode.empty()) modes_.push_back(std::move(mode));
}

void GridHeldValues::invert_coupling() {
  if (modes_.empty()) return;
  const Index n = std::ssize(modes_);
  Eigen::MatrixXd coupling = Eigen::MatrixXd::Zero(n, n);
  for (Index k = 0; k < n; ++k) {
    for (Index l = 0; l < n; ++l) {
      for (const ModePart& left : modes_[k]) {
        for (const ModePart& right : modes_[l]) {
          if (left.side == right.side) coupling(k, l) += dot(left.weights, right.change);
        }
      }
    }
  }
  const Eigen::MatrixXd inverse = coupling.inverse();
  inverse_coupling_.assign(inverse.data(), inverse.data() + inverse.size());
}

Slab GridHeldValues::given_values(const Held& held, const FixedValues& fixed) const {
  if (fixed.field != nullptr) return held.trace.read((*fixed.field)[held.component]);
  std::vector<std::vector<double>> positions(grid().dimension());
  for (int a = 0; a < grid().dimension(); ++a) positions[a] = grid().positions(held.component, a);
  positions[held.axis] = {grid().side_position(held.axis, held.end)};
  Slab values = held.trace.make_values();
  evaluate(fixed.formula, held.component, grid(), positions, values);
  return values;
}

void GridHeldValues::join_seams(Field& v) const {
  for (const auto& [c, first, last] : seams_) {
    Slab mean = first.make_values();
    mean.add(0.5, first.read(v[c]));
    mean.add(0.5, last.read(v[c]));
    first.write(v[c], mean);
    last.write(v[c], mean);
  }
  divergence_.join_poles(v);
}

SolvabilityAdjustment GridHeldValues::impose(Field& v, const FixedValues& fixed,
                                             Source* source) const {
  if (source != nullptr) refuse("a GridConstraint takes no source. Use a SparseConstraint");
  for (const Held& held : held_) {
    if (held.is_fixed && fixed.are_given())
      held.trace.write(v[held.component], given_values(held, fixed));
  }
  // Walls come second, so that they decide where they meet a fixed side: nothing may flow through.
  for (const Held& held : held_) {
    if (!held.is_fixed) held.trace.clear(v[held.component]);
  }
  join_seams(v);
  return make_solvable(v, fixed);
}

void GridHeldValues::clear(Field& v) const {
  for (const Held& held : held_) held.trace.clear(v[held.component]);
  join_seams(v);
}

SolvabilityAdjustment GridHeldValues::make_solvable(Field& v, const FixedValues& fixed) const {
  if (modes_.empty()) return {};
  const std::size_t n = modes_.size();
  std::vector<double> sums(n);  // zᵀ D v for each mode z.
  for (std::size_t k = 0; k < n; ++k) {
    for (const ModePart& part : modes_[k])
      sums[k] += dot(part.weights, part.side->normal_component.read(v[part.side->axis]));
  }
  SolvabilityAdjustment result{.imbalance = is_closed_ ? sums[0] : 0};
  if (is_closed_ && !fixed.balance) require_balance(v, sums[0], fixed.precision);

  std::vector<double> amounts(n);
  for (std::size_t k = 0; k < n; ++k) {
    for (std::size_t l = 0; l < n; ++l) amounts[k] += inverse_coupling_[l * n + k] * sums[l];
  }
  for (const BoxSide& side : divergence_.sides()) {
    if (side.kind != Side::fixed) continue;
    Slab change = side.normal_component.make_values();
    for (std::size_t k = 0; k < n; ++k) {
      for (const ModePart& part : modes_[k]) {
        if (part.side == &side) change.add(-amounts[k], part.change);
      }
    }
    side.normal_component.add(v[side.axis], change);
    result.adjustment = std::max(result.adjustment, largest_magnitude(change.values()));
  }
  result.adjustment = divergence_.comm().max(result.adjustment);
  return result;
}

double GridHeldValues::fixed_area() const {
  double area = 0;
  for (const BoxSide& side : divergence_.sides()) {
    if (side.kind != Side::fixed) continue;
    area += std::reduce(side.areas.values().begin(), side.areas.values().end());
  }
  return divergence_.comm().sum(area);
}

void GridHeldValues::require_balance(const Field& v, double net_outflow, double precision) const {
  const double speed = std::ranges::max(largest_magnitudes(v));
  const double largest_flux = speed * fixed_area();
  if (std::abs(net_outflow) > rounding_imbalance(precision) * largest_flux) {
    refuse_imbalance(
        {.region = "the box", .excess = net_outflow, .fluxes = divergence_.side_fluxes(v)});
  }
}

}  // namespace divfree
