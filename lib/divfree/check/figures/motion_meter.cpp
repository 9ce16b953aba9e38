#include "divfree/check/figures/motion_meter.hpp"

#include <algorithm>
#include <array>

#include "divfree/arrays/pointwise.hpp"
#include "divfree/check/counted_values.hpp"

namespace divfree {
namespace {

/// A value on a node or in a cell has the volume that the mass gives it. One on a face has half of
/// each cell beside it, which is its weight in the constraint. Collective.
Field value_volumes(const Geometry& geometry, const Constraint& constraint) {
  Field volumes = counted_values(constraint);
  if (geometry.resolved().grid.location == Location::faces) {
    constraint.norm().multiply_by_weights(volumes);
    for_each_value(volumes, [&](Index /*number*/, double& volume) {
      volume *= geometry.resolved().thickness();
    });
  } else {
    for (Slab& component : volumes) component.assign(geometry.volumes());
  }
  return volumes;
}

/// Collective.
std::vector<Field> value_places(const Geometry& geometry, const Field& values) {
  const ResolvedGeometry& resolved = geometry.resolved();
  const Grid& grid = resolved.grid;
  std::vector<Field> places(grid.location == Location::faces ? values.size() : 1);
  for (std::size_t c = 0; c < places.size(); ++c) {
    for (int d = 0; d < 3; ++d) places[c].emplace_back(geometry.comm(), values[c].shape());
  }
  if (grid.location != Location::faces) {
    for (Index p = 0; p < values[0].size(); ++p) {
      const Point place = resolved.in_space(geometry.position(p));
      for (int d = 0; d < 3; ++d) places[0][d].values()[p] = place.at(d);
    }
    return places;
  }
  for (int c = 0; c < grid.dimension(); ++c) {
    for (int a = 0; a < grid.dimension(); ++a) {
      const std::vector<double> positions = grid.positions(c, a);
      Slab& along = places[c][grid.axes[a].direction()];
      for (Index p = 0; p < along.size(); ++p)
        along.values()[p] = positions[along.index_of(p).at(a)];
    }
  }
  return places;
}

/// The volume of each control volume, and 0 for those that have no balance. Collective.
Slab balanced_volumes(const Geometry& geometry, const Divergence& divergence) {
  Slab ones(geometry.comm(), geometry.resolved().scalar_shape());
  ones.fill(1);
  return divergence.integrate(ones);
}

}  // namespace

MotionMeter::MotionMeter(const Geometry& geometry, const FluxMeter& flux, FlowKind kind)
    : geometry_(geometry.resolved()),
      flux_(flux),
      kind_(kind),
      volumes_(value_volumes(geometry, flux.constraint())),
      places_(value_places(geometry, volumes_)),
      control_volumes_(balanced_volumes(geometry, flux.constraint().divergence())),
      balance_(flux.constraint().make_balance()),
      enstrophy_(make_enstrophy_meter(geometry, volumes_)),
      spectrum_(SpectrumMeter::make(geometry)) {
  if (spectrum_) amplitudes_ = flux.constraint().make_field();
}

void MotionMeter::add_integrals(const Field& velocity, const Field& mass_flux, FlowMotion& motion) {
  const auto integrands = [](double volume, double u, double m, double next, double last) {
    const double momentum = volume > 0 ? volume * m : 0;
    return std::array{momentum, momentum * last, -momentum * next, volume > 0 ? momentum * u : 0};
  };
  const auto amplitude = [](double volume, double u, double m) {
    return std::copysign(std::sqrt(volume > 0 ? volume * m * u : 0), u);
  };
  motion.kinetic_energy = 0;
  for (std::size_t c = 0; c < velocity.size(); ++c) {
    const Field& places = places_[std::min(c, places_.size() - 1)];
    const int along = geometry_.direction(static_cast<int>(c));
    const int next = (along + 1) % 3;
    const int last = (along + 2) % 3;
    const auto [momentum, about_next, about_last, twice_energy] = sums_over<4>(
        integrands, volumes_[c], velocity[c], mass_flux[c], places[next], places[last]);
    motion.momentum.at(along) += momentum;
    motion.angular_momentum.at(next) += about_next;
    motion.angular_momentum.at(last) += about_last;
    motion.kinetic_energy += twice_energy / 2;
    if (spectrum_) set_each(amplitudes_[c], amplitude, volumes_[c], velocity[c], mass_flux[c]);
  }
}

/// ∫ ρu R cos φ, which leaves out the planet's own rotation.
double MotionMeter::axial_angular_momentum(const Field& mass_flux) const {
  const std::size_t east = geometry_.xyz_order()[0];
  const Slab& latitudes = places_[std::min(east, places_.size() - 1)][1];
  double sum = 0;
  for (Index p = 0; p < volumes_[east].size(); ++p) {
    const double volume = volumes_[east].values()[p];
    const double arm = geometry_.metric().length(0, latitudes.values()[p]) / degree;
    if (volume > 0) sum += volume * arm * mass_flux[east].values()[p];
  }
  return balance_.comm().sum(sum);
}

void MotionMeter::add_divergence(const Field& velocity, FlowMotion& motion) {
  flux_.divergence().apply(velocity, balance_);
  set_each(
      balance_, [](double balance, double volume) { return volume > 0 ? balance / volume : 0; },
      balance_, control_volumes_);
  const auto [squares, total_volume] = sums_over<2>(
      [](double divergence, double volume) {
        return std::array{volume * divergence * divergence, volume};
      },
      balance_, control_volumes_);
  motion.divergence_rms = std::sqrt(squares / total_volume);
  const double largest = balance_.comm().max(largest_magnitude(balance_.values()));
  motion.divergence_max = std::isnan(motion.divergence_rms) ? NAN : largest;
}

void MotionMeter::add_outflows(const Field& mass_flux, FlowMotion& motion) const {
  const Divergence& divergence = flux_.one_sided_divergence();
  for (const SideFlux& side : divergence.side_fluxes(mass_flux))
    motion.sides.emplace_back(side.side, geometry_.thickness() * side.outflow);
  motion.outlets = divergence.outlet_fluxes(mass_flux);
  for (Outlet& outlet : motion.outlets) {
    outlet.area *= geometry_.thickness();
    outlet.outflow *= geometry_.thickness();
  }
}

FlowMotion MotionMeter::measure(const FlowFrame& frame) {
  const bool is_momentum = kind_ == FlowKind::momentum;
  Field derived;
  if (frame.density != nullptr) {
    derived = is_momentum ? flux_.velocity(*frame.flow, *frame.density)
                          : flux_.mass_flux(*frame.flow, *frame.density);
  }
  const Field& other = frame.density != nullptr ? derived : *frame.flow;
  const Field& velocity = is_momentum ? other : *frame.flow;
  const Field& mass_flux = is_momentum ? *frame.flow : other;

  FlowMotion motion;
  add_integrals(velocity, mass_flux, motion);
  motion.is_on_sphere = geometry_.metric().is_sphere();
  if (motion.is_on_sphere) motion.angular_momentum = {0, 0, axial_angular_momentum(mass_flux)};
  if (geometry_.metric().is_axisymmetric()) motion.radial = geometry_.metric().curved_direction;
  add_divergence(velocity, motion);
  add_outflows(mass_flux, motion);
  if (is_momentum && frame.density == nullptr) {
    motion.kinetic_energy = NAN;
    return motion;
  }
  // The differences would take a NaN in the data for the edge of a mask.
  if (enstrophy_ && std::isfinite(motion.kinetic_energy))
    motion.enstrophy = enstrophy_->measure(velocity);
  if (spectrum_) motion.spectrum = spectrum_->measure(amplitudes_);
  return motion;
}

}  // namespace divfree
