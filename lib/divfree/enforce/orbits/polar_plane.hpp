#pragma once

#include <span>
#include <vector>

#include "divfree/enforce/orbits/polar_gaps.hpp"
#include "divfree/geometry/grid.hpp"

namespace divfree {

/// A plane through the centre of force. Angles run from `first` towards `second`.
struct OrbitPlane {
  Point first{1, 0, 0};
  Point second{0, 1, 0};
  Point normal{0, 0, 1};

  /// The plane in which the positions sweep the most area, turned so that they advance in it.
  /// `first` is the projection of the x axis, or of the y axis if x is close to the normal.
  [[nodiscard]] static OrbitPlane fit(std::span<const Point> positions, const Gaps& gaps);
  /// The plane from which the positions have the least sum of squared distances, turned likewise.
  [[nodiscard]] static OrbitPlane nearest(std::span<const Point> positions, const Gaps& gaps);
  /// The axis whose projection is `first`, in a plane with this normal.
  [[nodiscard]] static Point reference_axis(const Point& normal);
  /// One of the planes that hold a radial path.
  [[nodiscard]] static OrbitPlane holding(const Point& position);

  [[nodiscard]] Point outward(double angle) const;
  [[nodiscard]] Point forward(double angle) const;
  /// Continuous, on the assumption that each step turns by less than π.
  [[nodiscard]] std::vector<double> angles(std::span<const Point> positions) const;
};

/// Whether all positions lie on one line through the centre, to a relative `precision`.
[[nodiscard]] bool is_radial(std::span<const Point> positions, double precision);

}  // namespace divfree
