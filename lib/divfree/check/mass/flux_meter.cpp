#include "divfree/check/mass/flux_meter.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "divfree/arrays/pointwise.hpp"
#include "divfree/check/mass/box_balances.hpp"

namespace divfree {
namespace {

/// `factors` gives a slab for each component.
template <class Factors>
Field product(const Factors& factors, const Field& field) {
  Field result;
  for (std::size_t c = 0; c < field.size(); ++c)
    result.push_back(map_each(std::multiplies(), factors[c], field[c]));
  return result;
}

double over_volume(double integral, double volume) { return volume == 0 ? 0 : integral / volume; }

}  // namespace

FloorParts FluxTerms::floor(double precision) const {
  FloorParts parts;
  parts[Limit::points] = truncation + closure;
  parts[Limit::values] = 2 * precision * rounding;
  parts[Limit::coordinates] = misplacement;
  return parts;
}

Extent extent_of(const Slab& values, const Slab& volumes) {
  const auto [lowest_turned, highest] = maxima_over<2>(
      [](double value, double volume) {
        const double counted = volume > 0 ? value : NAN;
        return std::array{-counted, counted};
      },
      values, volumes);
  return {-lowest_turned, highest};
}

const Divergence& FluxMeter::divergence() const {
  if (!with_smooth_ends_) return one_sided_divergence();
  return box_with_smooth_ends_ ? box_with_smooth_ends_->divergence()
                               : with_smooth_ends_->divergence();
}

const Divergence& FluxMeter::one_sided_divergence() const {
  return one_sided_box_ ? one_sided_box_->divergence() : one_sided_.divergence();
}

Slab FluxMeter::blocked_rows() const {
  Slab walls = one_sided_.make_balance();
  for (const Slab& blocked : blocked_) walls.add(1, blocked);
  return walls;
}

DensityAtValues FluxMeter::density_at_values(const Slab& density) const {
  if (to_sides_.empty()) return {&density};
  Field values = one_sided_.interpolate(density);
  for (std::size_t c = 0; c < to_sides_.size(); ++c) {
    Slab continued(density.comm(), values[c].shape());
    to_sides_[c].apply(values[c], continued);
    values[c] = std::move(continued);
  }
  return {&density, std::move(values)};
}

Field FluxMeter::mass_flux(const Field& velocity, const Slab& density) const {
  return product(density_at_values(density), velocity);
}

Field FluxMeter::projected_flux(const Field& velocity, const Slab& density) const {
  if (!continues_density_to_sides()) return mass_flux(velocity, density);
  return product(one_sided_.interpolate(density), velocity);
}

Field FluxMeter::velocity(const Field& mass_flux, const Slab& density) const {
  const DensityAtValues densities = density_at_values(density);
  const auto quotient = [](double flux, double rho) { return rho == 0 ? 0 : flux / rho; };
  Field result;
  for (std::size_t c = 0; c < mass_flux.size(); ++c)
    result.push_back(map_each(quotient, mass_flux[c], densities[c]));
  return result;
}

Slab FluxMeter::balance(const Field& flux) const {
  Slab result = constraint().make_balance();
  divergence().apply(flux, result);
  return result;
}

Slab FluxMeter::term(std::size_t c, const Slab& component) const {
  if (one_sided_box_) return one_sided_box_->term(c, component);
  Field alone = one_sided_.make_field();
  alone[c].assign(component);
  return one_sided_balance(alone);
}

Slab FluxMeter::one_sided_balance(const Field& flux) const {
  Slab result = one_sided_.make_balance();
  one_sided_divergence().apply(flux, result);
  return result;
}

double FluxMeter::outflow(const Field& flux) const {
  double total = 0;
  for (const SideFlux& side : one_sided_divergence().side_fluxes(flux))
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
  return map_each([](double integral, double volume) { return over_volume(integral, volume); },
                  integrals, rows_.volumes);
}

/// Such balances are a null vector of the gradient, as a checkerboard is under central differences.
bool FluxMeter::is_unmatchable(const Slab& balance) const {
  Field gradient = one_sided_.make_field();
  divergence().subtract_gradient(per_volume(balance), gradient, GradientOn::free_values);
  return norm_of_values(product(local_steps_, gradient)) < 1e-3 * norm(balance);
}

double FluxMeter::norm(const Slab& integrals) const {
  return std::sqrt(sum_over(
      [](double integral, double volume) { return integral * over_volume(integral, volume); },
      integrals, rows_.volumes));
}

double FluxMeter::norm_of_values(const Field& values) const {
  const auto square = [](double value, double volume) {
    return volume > 0 ? volume * value * value : 0;
  };
  double sum = 0;
  for (std::size_t c = 0; c < values.size(); ++c)
    sum += sum_over(square, values[c], value_volumes_[c]);
  return std::sqrt(sum);
}

}  // namespace divfree
