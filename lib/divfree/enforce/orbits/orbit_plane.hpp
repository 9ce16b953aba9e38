#pragma once

#include <span>
#include <vector>

#include "divfree/enforce/orbits/gaps.hpp"
#include "divfree/geometry/grid.hpp"

namespace divfree {

/// A plane through the centre of force. Angles run from `first` towards `second`.
struct OrbitPlane {
  Point first{1, 0, 0};
  Point second{0, 1, 0};
  Point normal{0, 0, 1};

  /// The plane in which the positions sweep the most area, with the normal about which they turn
  /// anticlockwise. `first` is the projection of the x axis, or of the y axis if x is close to the
  /// normal.
  [[nodiscard]] static OrbitPlane fit(std::span<const Point> positions, const Gaps& gaps);
  /// The plane from which the positions have the least sum of squared distances. Its normal and
  /// `first` are chosen in the same way.
  [[nodiscard]] static OrbitPlane nearest(std::span<const Point> positions, const Gaps& gaps);
  /// The axis whose projection is `first`, in a plane with this normal.
  [[nodiscard]] static Point reference_axis(const Point& normal);
  /// One of the planes that hold a radial path.
  [[nodiscard]] static OrbitPlane holding(const Point& position);

  /// The unit vectors e_r and e_φ at an angle.
  [[nodiscard]] Point outward(double angle) const;
  [[nodiscard]] Point forward(double angle) const;
  /// The positions' angles with whole turns counted, on the assumption that each step turns by less
  /// than π.
  [[nodiscard]] std::vector<double> angles(std::span<const Point> positions) const;
};

/// Whether all positions lie on one line through the centre, to a relative `precision`.
[[nodiscard]] bool is_radial(std::span<const Point> positions, double precision);

}  // namespace divfree
