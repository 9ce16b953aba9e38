#pragma once

#include <memory>

#include "divfree/geometry/geometry.hpp"

namespace divfree {

/// Measures ½ ∫ |∇ × u|² from the active values alone. It is exact for a linear field, and knows
/// nothing of walls: beside one, the differences are one-sided.
class EnstrophyMeter {
public:
  EnstrophyMeter() = default;
  EnstrophyMeter(const EnstrophyMeter&) = delete;
  EnstrophyMeter& operator=(const EnstrophyMeter&) = delete;
  virtual ~EnstrophyMeter() = default;

  /// The active values must be finite. Collective.
  [[nodiscard]] virtual double measure(const Field& velocity) = 0;
};

/// `volumes` is what each value stands for, and 0 where it is not active. The geometry must outlive
/// the meter and keep its obstacles, and needs its mesh only here. Collective.
[[nodiscard]] std::unique_ptr<EnstrophyMeter> make_enstrophy_meter(const Geometry& geometry,
                                                                   const Field& volumes);

/// On a sphere the points beside an obstacle are left out, and values on faces get no meter.
[[nodiscard]] std::unique_ptr<EnstrophyMeter> sphere_enstrophy_meter(const Geometry& geometry);

/// On a mesh, the gradient at each node or cell is fitted to its neighbours by least squares.
[[nodiscard]] std::unique_ptr<EnstrophyMeter> mesh_enstrophy_meter(const Geometry& geometry);

}  // namespace divfree
