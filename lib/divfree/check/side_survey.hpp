#pragma once

#include <array>
#include <vector>

#include "divfree/geometry/grid.hpp"

namespace divfree {

/// What the values near the sides of a grid say about them, over some frames.
class SideSurvey {
public:
  /// `precision` is the relative rounding error of the values.
  SideSurvey(int dimension, double precision);

  /// Grids may differ in all but the order of their axes. Collective.
  void add(const Grid& grid, const Field& u, bool is_vector);

  /// Whether the field varies near the ends of an axis, without which they tell nothing.
  [[nodiscard]] bool varies(int axis) const;
  /// The two ends agree far better than neighbouring points do, once noise is allowed for.
  [[nodiscard]] bool ends_repeat(int axis) const;
  /// The field is smooth, and its two ends agree about as well as neighbouring points do.
  [[nodiscard]] bool looks_periodic(int axis) const;
  /// The two ends differ far more than neighbouring points do.
  [[nodiscard]] bool jumps_between_ends(int axis) const;
  /// The rms of the normal component on a side, over its rms in the box; 1 if that is 0.
  [[nodiscard]] double crossing(int axis, int end) const;
  /// The same over the rms speed in the box; 0 if that is 0.
  [[nodiscard]] double leak(int axis, int end) const;

private:
  /// Mean squares, summed over the frames, each of which is scaled to a largest value of 1.
  struct Sums {
    double across_ends = 0;
    double between_neighbours = 0;
    /// Products with the difference over several steps across the ends, whose noise is its own.
    double wide_squared = 0;
    double wide_times_across = 0;
    double wide_times_step = 0;
    double points = 0;
    double component = 0;
    std::array<double, 2> on_side{};
  };
  [[nodiscard]] double speed_squared() const;

  double precision_;
  std::vector<Sums> sums_;
};

}  // namespace divfree
