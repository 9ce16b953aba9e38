#pragma once

#include <vector>

namespace divfree {

/// A curve r(φ), on which a point is found by the area swept up to it.
class PolarPath {
public:
  /// The angles must rise strictly.
  PolarPath(std::vector<double> angles, std::vector<double> log_radii);

  /// ∫ r² dφ over the whole curve: twice its area.
  [[nodiscard]] double sweep() const { return sweeps_.back(); }

  /// Continues the curve along the conic, with its focus at the centre, that fits its last eighth
  /// of a turn. Returns whether that reaches the given sweep.
  [[nodiscard]] bool extend_to(double sweep);

  struct Place {
    double angle;
    double radius;
    double slope;  ///< dr/dφ
  };
  /// Finds the place up to which ∫ r² dφ has this value.
  [[nodiscard]] Place at(double sweep) const;

private:
  std::vector<double> angles_, log_radii_, sweeps_;
};

}  // namespace divfree
