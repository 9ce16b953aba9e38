#include "divfree/check/mass/flux_meter.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "divfree/operators/trace.hpp"

namespace divfree {
namespace {

Field product(Field factors, const Field& others) {
  for_each_place(factors,
                 [&](std::size_t c, Index p) { factors[c].values()[p] *= others[c].values()[p]; });
  return factors;
}

}  // namespace

FloorParts FluxTerms::floor(double precision) const {
  FloorParts parts;
  parts[Limit::points] = truncation + closure;
  parts[Limit::values] = 2 * precision * rounding;
  parts[Limit::coordinates] = misplacement;
  return parts;
}

Slab FluxMeter::blocked_rows() const {
  Slab walls = one_sided_.make_balance();
  for (const Slab& blocked : blocked_) walls.add(1, blocked);
  return walls;
}

Field FluxMeter::density_at_values(const Slab& density) const {
  Field values = one_sided_.interpolate(density);
  for (std::size_t c = 0; c < to_sides_.size(); ++c) {
    Slab continued(density.comm(), values[c].shape());
    to_sides_[c].apply(values[c], continued);
    values[c] = std::move(continued);
  }
  return values;
}

Field FluxMeter::mass_flux(const Field& velocity, const Slab& density) const {
  return product(density_at_values(density), velocity);
}

Field FluxMeter::projected_flux(const Field& velocity, const Slab& density) const {
  return product(one_sided_.interpolate(density), velocity);
}

Field FluxMeter::velocity(const Field& mass_flux, const Slab& density) const {
  Field result = density_at_values(density);
  for_each_place(result, [&](std::size_t c, Index p) {
    double& value = result[c].values()[p];
    value = value == 0 ? 0 : mass_flux[c].values()[p] / value;
  });
  return result;
}

Slab FluxMeter::balance(const Field& flux) const {
  Slab result = constraint().make_balance();
  constraint().divergence().apply(flux, result);
  return result;
}

Slab FluxMeter::one_sided_balance(const Field& flux) const {
  Slab result = one_sided_.make_balance();
  one_sided_.divergence().apply(flux, result);
  return result;
}

double FluxMeter::outflow(const Field& flux) const {
  double total = 0;
  for (const SideFlux& side : one_sided_.divergence().side_fluxes(flux))
    total += is_wall(side.kind) || side.kind == Side::periodic ? 0 : side.outflow;
  return total;
}

Measured FluxMeter::wall_crossing(const Field& flux, double speed) const {
  // No centre lies on a wall, and so the balances already take the wall as closed.
  if (location_ == Location::centres) return {0, 0};
  Measured crossing = wall_flux_.measure(one_sided_, flux, speed);
  // A solver may meet a wall only to the order of its scheme.
  const double step = std::ranges::min(steps_) / width_;
  crossing.floor += is_mesh_ ? step / 2 : step * step;
  return crossing;
}

Slab FluxMeter::per_volume(const Slab& integrals) const {
  Slab means = one_sided_.make_balance();
  std::ranges::transform(
      integrals.values(), rows_.volumes.values(), means.values().begin(),
      [](double integral, double volume) { return volume == 0 ? 0 : integral / volume; });
  return means;
}

/// Such balances are a null vector of the gradient, as a checkerboard is under central differences.
bool FluxMeter::is_unmatchable(const Slab& balance) const {
  Field gradient = one_sided_.make_field();
  constraint().divergence().subtract_gradient(per_volume(balance), gradient,
                                              GradientOn::free_values);
  return one_sided_.norm().of(product(std::move(gradient), local_steps_), 1) < 1e-3 * norm(balance);
}

double FluxMeter::norm(const Slab& integrals) const {
  return std::sqrt(dot(integrals, per_volume(integrals)));
}

}  // namespace divfree
