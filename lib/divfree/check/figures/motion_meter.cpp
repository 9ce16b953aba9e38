#include "divfree/check/figures/motion_meter.hpp"

#include <algorithm>
#include <array>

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

std::vector<std::vector<Point>> value_places(const Geometry& geometry, const Field& values) {
  const ResolvedGeometry& resolved = geometry.resolved();
  const Grid& grid = resolved.grid;
  if (grid.location != Location::faces) {
    std::vector<std::vector<Point>> places(1, std::vector<Point>(values[0].size()));
    for (Index p = 0; p < values[0].size(); ++p)
      places[0][p] = resolved.in_space(geometry.position(p));
    return places;
  }
  std::vector<std::vector<Point>> places;
  for (int c = 0; c < grid.dimension(); ++c) {
    std::vector<Point>& faces = places.emplace_back(values[c].size());
    for (int a = 0; a < grid.dimension(); ++a) {
      const std::vector<double> positions = grid.positions(c, a);
      for (Index p = 0; p < values[c].size(); ++p)
        faces[p].at(grid.axes[a].direction()) = positions[values[c].index_of(p).at(a)];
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
  // Three components of momentum, three of angular momentum, and twice the energy.
  std::array<double, 7> sums{};
  for (std::size_t c = 0; c < velocity.size(); ++c) {
    const std::span<const double> volumes = volumes_[c].values();
    const std::span<const double> u = velocity[c].values();
    const std::span<const double> m = mass_flux[c].values();
    const std::vector<Point>& places = places_[std::min(c, places_.size() - 1)];
    double* amplitudes = spectrum_ ? amplitudes_[c].values().data() : nullptr;
    const int along = geometry_.direction(static_cast<int>(c));
    const int next = (along + 1) % 3;
    const int last = (along + 2) % 3;
    double total = 0;
    double about_next = 0;
    double about_last = 0;
    double energies = 0;
    for (std::size_t p = 0; p < volumes.size(); ++p) {
      const bool is_active = volumes[p] > 0;
      const double momentum = is_active ? volumes[p] * m[p] : 0;
      const double energy = is_active ? momentum * u[p] : 0;
      total += momentum;
      about_next += momentum * places[p][last];
      about_last -= momentum * places[p][next];
      energies += energy;
      if (amplitudes != nullptr) amplitudes[p] = std::copysign(std::sqrt(energy), u[p]);
    }
    sums.at(along) += total;
    sums.at(3 + next) += about_next;
    sums.at(3 + last) += about_last;
    sums[6] += energies;
  }
  balance_.comm().sum_each(sums);
  motion.momentum = {sums[0], sums[1], sums[2]};
  motion.angular_momentum = {sums[3], sums[4], sums[5]};
  motion.kinetic_energy = sums[6] / 2;
}

/// ∫ ρu R cos φ, which leaves out the planet's own rotation.
double MotionMeter::axial_angular_momentum(const Field& mass_flux) const {
  const std::size_t east = geometry_.xyz_order()[0];
  const std::vector<Point>& places = places_[std::min(east, places_.size() - 1)];
  double sum = 0;
  for (Index p = 0; p < volumes_[east].size(); ++p) {
    const double volume = volumes_[east].values()[p];
    const double arm = geometry_.metric().length(0, places[p][1]) / degree;
    if (volume > 0) sum += volume * arm * mass_flux[east].values()[p];
  }
  return balance_.comm().sum(sum);
}

void MotionMeter::add_divergence(const Field& velocity, FlowMotion& motion) {
  flux_.constraint().divergence().apply(velocity, balance_);
  double squares = 0;
  double total_volume = 0;
  double largest = 0;
  for (Index r = 0; r < balance_.size(); ++r) {
    const double volume = control_volumes_.values()[r];
    const double divergence = volume > 0 ? balance_.values()[r] / volume : 0;
    squares += volume * divergence * divergence;
    total_volume += volume;
    largest = std::max(largest, std::abs(divergence));
  }
  std::array sums{squares, total_volume};
  balance_.comm().sum_each(sums);
  motion.divergence_rms = std::sqrt(sums[0] / sums[1]);
  largest = balance_.comm().max(largest);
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
