#pragma once

#include <vector>

#include "divfree/check/mass/flux_meter.hpp"

namespace divfree {

/// The outermost two layers of a grid at its open sides.
///
/// Many solvers fill the ghost cells there with copies of the last cell. They conserve mass, but
/// their last cell stands for the side itself. So the flux through the side is off by O(h), and the
/// residual in the rim is a good part of the terms however fine the grid is.
class OpenRim {
public:
  /// The geometry must be a grid, and the meter must outlive the rim. Collective.
  OpenRim(const Geometry& geometry, const FluxMeter& meter);

  /// The norm of the residual in the rim, if it is as such ghost cells would make it, and else 0.
  /// That holds for both readings of a flux's residual, so exact data does not have it. Collective.
  [[nodiscard]] double ghost_residual(const Slab& by_scheme, const Slab& sharp,
                                      const Field& flux) const;
  /// How far such ghost cells may change the net outflow. Collective.
  [[nodiscard]] double ghost_outflow(const Field& flux) const;
  /// Sets the integrals over the rim's control volumes to 0.
  void clear(Slab& integrals) const;

private:
  /// Some of this rank's control volumes, and the volume that they have on all ranks.
  struct Rows {
    std::vector<Index> numbers;
    double volume = 0;
  };

  /// Those at these depths from the open sides of one axis, or with −1 of any. Collective.
  [[nodiscard]] Rows rows_at(const Grid& grid, int axis, Range depths) const;
  /// The root mean square of an amount per unit volume. Collective.
  [[nodiscard]] double rms(const Slab& integrals, const Rows& rows) const;
  /// The balance of each component by itself. Collective.
  [[nodiscard]] std::vector<Slab> terms_of(const Field& flux) const;

  const FluxMeter& meter_;
  Rows rim_, next_layers_;
  std::vector<Rows> last_layers_;  ///< For each axis.
};

}  // namespace divfree
