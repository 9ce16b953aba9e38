#include "divfree/check/flux_meter.hpp"

#include <cmath>

#include "divfree/operators/trace.hpp"

namespace divfree {

FluxMeter::FluxMeter(Discretisation parts, std::vector<double> steps, bool is_mesh)
    : volumes_(parts.layout.comm(), parts.balance_shape),
      constraint_([&] {
        std::ranges::transform(parts.rows, volumes_.values().begin(), &Discretisation::Row::volume);
        return std::move(parts);
      }()),
      steps_(std::move(steps)),
      is_mesh_(is_mesh) {}

Field FluxMeter::times(const Field& u, const Slab& scalar, bool divides) const {
  Field product = constraint_.make_field();
  constraint_.spread(scalar, product);
  for (std::size_t c = 0; c < u.size(); ++c) {
    for (Index p = 0; p < u[c].size(); ++p) {
      double& value = product[c].values()[p];
      value = !divides ? u[c].values()[p] * value : value == 0 ? 0 : u[c].values()[p] / value;
    }
  }
  return product;
}

Slab FluxMeter::balance(const Field& flux) const {
  Slab result = constraint_.make_balance();
  constraint_.apply(flux, result);
  return result;
}

double FluxMeter::outflow(const Field& flux) const {
  double total = 0;
  for (const SideFlux& side : constraint_.fluxes(flux))
    total += is_wall(side.kind) || side.kind == Side::periodic ? 0 : side.outflow;
  return total;
}

Slab FluxMeter::per_volume(const Slab& balance) const {
  Slab result = constraint_.make_balance();
  std::ranges::transform(
      balance.values(), volumes_.values(), result.values().begin(),
      [](double value, double volume) { return volume == 0 ? 0 : value / volume; });
  return result;
}

double FluxMeter::norm(const Slab& balance) const {
  return std::sqrt(dot(balance, per_volume(balance)));
}

FluxMeter::Terms FluxMeter::terms(const Field& flux) const {
  Terms result;
  Field alone = constraint_.make_field();
  Field slopes = constraint_.make_field();
  // At an open side the gradient sees a jump to zero, which says nothing of the field.
  Field jumps = constraint_.make_field();
  constraint_.correct(per_volume(volumes_), jumps, true);
  const auto sides = constraint_.fluxes(flux);
  const bool has_sides =
      std::ranges::any_of(sides, [](const SideFlux& side) { return side.kind != Side::periodic; });
  const double length =
      std::pow(dot(volumes_, per_volume(volumes_)), 1.0 / static_cast<double>(flux.size()));
  for (std::size_t c = 0; c < flux.size(); ++c) {
    alone[c].assign(flux[c]);
    const Slab term = balance(alone);
    result.rounding += constraint_.norm(alone, 1) / steps_[c];
    alone[c].fill(0);
    const double size = norm(term);
    if (size == 0) continue;
    for (Slab& slope : slopes) slope.fill(0);
    constraint_.correct(per_volume(term), slopes, true);
    for (std::size_t a = 0; a < slopes.size(); ++a) {
      for (Index p = 0; p < slopes[a].size(); ++p)
        slopes[a].values()[p] *= std::abs(jumps[a].values()[p]) * steps_[a] > 1e-6 ? 0 : steps_[a];
    }
    // A central difference is off by (hk)² / 6 at wavenumber k. Twice that allows for a spectrum.
    const double hk = constraint_.norm(slopes, 1) / size;
    result.size += size;
    result.truncation += size * (is_mesh_ ? hk / 3 : hk * hk / 3);
    // A one-sided difference is off by hk / 2, on a share h / length of the volume.
    // The flux that is extrapolated to a side is off by about h times that.
    const double share = has_sides ? steps_[c] / length : 0;
    result.closure += size * hk * std::sqrt(share);
    result.truncation += 2 * size * hk * share;
  }
  return result;
}

double FluxMeter::transport_rate(const Slab& density, const Field& velocity,
                                 const Slab& flux_balance) const {
  // ‖u · ∇ρ‖ / ‖ρ − mean ρ‖, with u · ∇ρ = ∇·(ρu) − ρ ∇·u.
  Slab mass = constraint_.integrate(density);
  const Slab local = per_volume(mass);
  const double size = norm(mass);
  Slab advection = balance(velocity);
  for (Index r = 0; r < advection.size(); ++r)
    advection.values()[r] = flux_balance.values()[r] - local.values()[r] * advection.values()[r];
  const Slab ones = per_volume(volumes_);
  mass.add(-dot(mass, ones) / dot(volumes_, ones), volumes_);
  return norm(mass) > 1e-5 * size ? norm(advection) / norm(mass) : 0;
}

}  // namespace divfree
