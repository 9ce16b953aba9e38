#pragma once

#include <array>
#include <optional>
#include <string>

#include "divfree/geometry/resolved_geometry.hpp"

namespace divfree {

/// Looks for halo cells at the ends of periodic axes. With h of them at each end, the first 2h
/// planes are the last 2h again.
class HaloSurvey {
public:
  /// `precision` is the relative rounding error of the values.
  explicit HaloSurvey(double precision) : precision_(precision) {}

  /// Adds a frame, unless it is zero or has a value that is not finite. Collective.
  void add(const Grid& grid, const Field& u);

  /// @throws Error, naming the crop that removes it, if a periodic axis has such a halo.
  void require_no_halo(const ResolvedGeometry& geometry) const;
  /// A warning if periodic axes end in layers of zeros, as a halo that was never filled does.
  [[nodiscard]] std::optional<std::string> warn_of_empty_halo(
      const ResolvedGeometry& geometry) const;

private:
  /// This allows for 8 cells at each end, and a repeated end point.
  static constexpr Index most_overlap = 17;

  /// Sums of squares over some lines u[0], ..., u[n−1] along an axis, for i < k.
  struct Overlap {
    double mismatch = 0;  ///< u[i] − u[n−k+i]
    double steps = 0;     ///< u[i] − u[i−1], from i = 1
    /// u[i] − u[i+k], and u[i] − u[i+k−1]. A short wave repeats itself without any halo.
    double shifted = 0, shifted_less = 0;
    double terms = 0;
  };
  struct Sums {
    /// By the number k of planes.
    std::array<Overlap, most_overlap + 1> overlaps;
    /// For each end, the squares of the planes from that end inward.
    std::array<std::array<double, most_overlap>, 2> planes{};
  };

  /// The number of planes that the two ends share, if it is over 1, and otherwise 0.
  [[nodiscard]] Index overlap(int axis, Location location) const;
  /// The number of planes of zeros, if both ends have as many and the field jumps there.
  [[nodiscard]] Index empty_planes(int axis) const;

  double precision_;
  std::array<Sums, 3> sums_;
};

}  // namespace divfree
