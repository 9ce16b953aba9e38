#include "divfree/enforce/helmholtz/curl_fit.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "divfree/arrays/field_sums.hpp"
#include "divfree/arrays/flat_layout.hpp"
#include "divfree/arrays/tensor_product.hpp"
#include "divfree/base/error.hpp"
#include "divfree/operators/trace.hpp"

namespace divfree {
namespace {

double inner(const Field& a, const Field& b) {
  double sum = 0;
  for (std::size_t c = 0; c < a.size(); ++c) sum += dot(a[c], b[c]);
  return sum;
}

/// A power of two near the largest value. In such units, squares stay in range.
double unit_of(const Field& field) {
  const double largest = std::ranges::max(largest_magnitudes(field));
  return std::isnormal(largest) ? std::ldexp(1.0, std::ilogb(largest)) : 1;
}

Field scaled(Field field, double factor) {
  for_each_value(field, [&](Index /*number*/, double& value) { value *= factor; });
  return field;
}

}  // namespace

Field blocked_values(const Geometry& geometry, const Constraint& constraint) {
  if (geometry.states() == nullptr) return {};
  const Grid& grid = geometry.resolved().grid;
  Field blocked = constraint.make_field();
  for_each_value(blocked, [&](Index number, double& value) {
    value = constraint.norm().is_active(number) ? 0 : NAN;
  });
  if (grid.location == Location::faces) return blocked;
  Field wider = copy_of(blocked);
  for (int c = 0; c < grid.dimension(); ++c) {
    std::vector<Stencil> factors;
    for (const Axis& axis : grid.axes) factors.push_back(Stencil::identity(axis.size()));
    const AxisOperator op = central2_operator(grid.axes[c], grid.location);
    factors[c] = op.rows_to_points * op.difference;
    TensorProduct(blocked[c].comm(), factors).apply(blocked[c], wider[c], Store::add);
  }
  return wider;
}

CurlFit::CurlFit(const Potentials& potentials, const Constraint& constraint, const Field& blocked)
    : potentials_(potentials), constraint_(constraint) {
  if (!blocked.empty()) {
    // NaN spreads back to every entry of x whose curl touches a blocked value.
    active_ = potentials.expand.transposed(potentials.curl.transposed(blocked));
    for_each_value(active_,
                   [](Index /*number*/, double& value) { value = std::isnan(value) ? 0 : 1; });
    // In 3-D, only the diagonal leads to the potential of least norm beside obstacles.
    if (active_.size() == 3) return;
  }
  for (const std::vector<AxisOperator>& factors : potentials.laplacians)
    solvers_.emplace_back(factors);
}

Field CurlFit::precondition(const Field& residual) const {
  Field step = copy_of(residual);
  if (!active_.empty()) multiply(step, active_);
  if (solvers_.empty()) multiply(step, potentials_.inverse_diagonal);
  for (std::size_t c = 0; c < solvers_.size(); ++c) solvers_[c].solve(step[c].values(), step[c]);
  if (!active_.empty()) multiply(step, active_);
  return step;
}

Field CurlFit::solve(Field residual, double energy) const {
  constexpr int most_steps = 20000;
  // Both are shares of the energy, and so the squares of the relative errors 1e-13 and 1e-7. The
  // second is accepted only when the steps have run out.
  constexpr double goal = 1e-26;
  constexpr double acceptable = 1e-14;
  Field solution = FlatLayout(residual[0].comm(), potentials_.expand.from_shapes).make_field();
  Field direction = precondition(residual);
  double size = inner(residual, direction);
  double stiffest = 0;  // The largest eigenvalue seen, which turns `size` into an energy.
  double found = 0;     // The energy of the solution so far.
  for (int step = 0; size > 0; ++step) {
    const Field potential = potentials_.expand(direction);
    Field flow = potentials_.curl(potential);
    constraint_.norm().multiply_by_weights(flow);
    Field forces = potentials_.curl.transposed(flow);
    if (const std::optional<FieldMap>& roughness = potentials_.roughness)
      add(forces, 1, roughness->transposed((*roughness)(potential)));
    const Field image = potentials_.expand.transposed(forces);
    const double curvature = inner(direction, image);
    stiffest = std::max(stiffest, curvature / size);
    const double remaining = size / stiffest / std::max(energy, found);
    if (remaining <= goal || !(curvature > 0) || (step == most_steps && remaining <= acceptable))
      break;
    if (step == most_steps)
      fail("the potential did not converge in {} iterations. Use a coarser or a more regular mesh",
           step);
    add(solution, size / curvature, direction);
    add(residual, -size / curvature, image);
    found += size * size / curvature;
    Field next = precondition(residual);
    const double previous = std::exchange(size, inner(residual, next));
    add(next, size / previous, direction);
    direction = std::move(next);
  }
  return potentials_.expand(solution);
}

Field CurlFit::nearest(const Field& u) const {
  const double unit = unit_of(u);
  const Field flow = scaled(copy_of(u), 1 / unit);
  Field weighted = copy_of(flow);
  constraint_.norm().multiply_by_weights(weighted);
  return scaled(solve(potentials_.expand.transposed(potentials_.curl.transposed(weighted)),
                      inner(flow, weighted)),
                unit);
}

Field CurlFit::from_vorticity(const Field& vorticity) const {
  const double unit = unit_of(vorticity);
  Field weighted = scaled(copy_of(vorticity), 1 / unit);
  multiply(weighted, potentials_.volumes);
  return scaled(solve(potentials_.expand.transposed(weighted), 0), unit);
}

}  // namespace divfree
