#pragma once

#include <cmath>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "divfree/check/figures/enstrophy.hpp"
#include "divfree/check/figures/spectrum.hpp"
#include "divfree/check/mass/mass_meter.hpp"

namespace divfree {

/// What describes the flow of one frame. None of it is judged. Without a density, ρ is 1.
struct FlowMotion {
  Point momentum{};          ///< ∫ ρu along x, y and z.
  Point angular_momentum{};  ///< ∫ r × ρu about the origin.
  /// If so there is no momentum, and the angular momentum is only that about the axis, along z.
  bool is_on_sphere = false;
  /// Which of x, y and z is the radius of an axisymmetric flow, or else −1. Round a ring, all but
  /// the axial momentum cancels.
  Index radial = -1;
  double kinetic_energy = NAN;  ///< ½ ∫ ρ |u|²
  double enstrophy = NAN;       ///< ½ ∫ |∇ × u|²
  /// Of ∇·u, over the control volumes that have a balance.
  double divergence_rms = NAN;
  double divergence_max = NAN;
  /// The flux of ρu out through each side, by the side's name.
  std::vector<std::pair<std::string, double>> sides;
  std::vector<Outlet> outlets;
  Spectrum spectrum;  ///< Of √ρ u, so that it sums to the kinetic energy.

  friend auto members_of(FlowMotion& m) {
    return std::tie(m.momentum, m.angular_momentum, m.is_on_sphere, m.radial, m.kinetic_energy,
                    m.enstrophy, m.divergence_rms, m.divergence_max, m.sides, m.outlets,
                    m.spectrum);
  }
};

/// Measures the FlowMotion of a frame. The integrals take each value where it is stored, so that
/// values on faces lose no energy to averaging.
class MotionMeter {
public:
  /// The geometry and the flux meter must outlive it. It needs the mesh only here. Collective.
  MotionMeter(const Geometry& geometry, const FluxMeter& flux, FlowKind kind);

  /// The frame's density may be null. A momentum then has no velocity, and so no energy, enstrophy
  /// or spectrum. Collective.
  [[nodiscard]] FlowMotion measure(const FlowFrame& frame);

  /// The volume that each value of a flow stands for, and 0 where it is not active.
  [[nodiscard]] const Field& volumes() const { return volumes_; }

private:
  /// Also leaves √(volume · ρ) u in `amplitudes_`, if there is to be a spectrum.
  void add_integrals(const Field& velocity, const Field& mass_flux, FlowMotion& motion);
  [[nodiscard]] double axial_angular_momentum(const Field& mass_flux) const;
  void add_divergence(const Field& velocity, FlowMotion& motion);
  void add_outflows(const Field& mass_flux, FlowMotion& motion) const;

  const ResolvedGeometry& geometry_;
  const FluxMeter& flux_;
  FlowKind kind_;
  Field volumes_;
  /// The x, y and z of the values. One field serves all components, unless they sit on faces.
  std::vector<Field> places_;
  Slab control_volumes_;
  Slab balance_;
  std::unique_ptr<EnstrophyMeter> enstrophy_;
  std::optional<SpectrumMeter> spectrum_;
  Field amplitudes_;
};

}  // namespace divfree
