// What an axisymmetric geometry adds to the estimates of a FluxMeter.

#include <cmath>

#include "divfree/check/mass/flux_meter.hpp"
#include "divfree/operators/trace.hpp"

namespace divfree {

std::optional<FluxMeter::Rings> FluxMeter::find_rings(const ResolvedGeometry& geometry,
                                                      const Discretisation& parts) {
  if (!geometry.metric().is_axisymmetric()) return std::nullopt;
  const int direction = geometry.metric().curved_direction;
  Rings rings{.radial = geometry.direction(0) == direction ? 0U : 1U,
              .radii = {parts.layout.comm(), parts.balance_shape},
              .widening = {parts.layout.comm(), parts.balance_shape}};
  for (Index r = 0; r < rings.radii.size(); ++r)
    rings.radii.values()[r] = geometry.in_space(parts.rows[r].place).at(direction);
  return rings;
}

void FluxMeter::remove_widening(const Slab& flow, Slab& divergence) const {
  const Slab means = per_volume(one_sided_.divergence().integrate(flow));
  for (Index r = 0; r < divergence.size(); ++r)
    divergence.values()[r] -= means.values()[r] * rings_->widening.values()[r];
}

/// The centroid of a ring of width h lies h² / 12r beyond its middle. Twice that is allowed.
double FluxMeter::quadrature_error_of_rings(const Slab& density) const {
  const GridLines::Line& line = scalar_lines_->lines()[rings_->radial];
  const auto error_at = [&](const double* u, Index i) {
    const double error = line.gap_after(i) * (u[1] - u[-1]) / (12 * line.place(i));
    return std::isfinite(error) ? error : 0;
  };
  const Slab errors =
      scalar_lines_->along(counted(density), static_cast<int>(rings_->radial), error_at);
  return std::abs(dot(errors, point_volumes_));
}

}  // namespace divfree
