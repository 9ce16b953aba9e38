#pragma once

#include <array>
#include <vector>

#include "divfree/geometry/grid.hpp"

namespace divfree {

/// Measures the values near the sides of a grid, over some frames, to tell whether an axis is
/// periodic, whether it repeats its end, and whether a side is a wall.
class SideSurvey {
public:
  /// `precision` is the relative rounding error of the values.
  SideSurvey(int dimension, double precision);

  /// Adds a frame, unless it is zero or has a value that is not finite. The frames' grids may
  /// differ in everything but the order of their axes. Collective.
  void add(const Grid& grid, const Field& u, bool is_vector);

  /// Whether the field varies near the ends of an axis. If it does not, the ends tell nothing.
  [[nodiscard]] bool varies(int axis) const;
  /// Whether the two ends agree far better than neighbouring points do, once noise is allowed for.
  [[nodiscard]] bool ends_repeat(int axis) const;
  /// Whether the ends are likelier to repeat than not, even if the noise leaves that in doubt.
  [[nodiscard]] bool ends_may_repeat(int axis) const;
  /// Whether the field is smooth near its ends, and goes on from one to the other with no more of a
  /// step or a kink than it has beside them.
  [[nodiscard]] bool looks_periodic(int axis) const;
  /// Whether the two ends differ far more than neighbouring points do.
  [[nodiscard]] bool jumps_between_ends(int axis) const;
  /// Whether the normal component, or else the whole flow, dies away towards a side.
  [[nodiscard]] bool looks_like_wall(int axis, int end) const;
  /// Whether the flow crosses a side at a good part of its speed, in the box or near that side.
  [[nodiscard]] bool is_crossed(int axis, int end) const;
  /// The rms of the normal component on a side, divided by that component's rms in the whole box.
  /// It is 1 if the component is zero everywhere.
  [[nodiscard]] double crossing(int axis, int end) const;
  /// The rms of the normal component on a side, divided by the rms speed in the whole box. It is 0
  /// if the field is zero everywhere.
  [[nodiscard]] double leak(int axis, int end) const;

private:
  /// Means over a plane or over the box, summed over the frames. Each frame is first scaled to a
  /// largest value of 1, so that all count alike. Below, u[i] is plane i of the n along the axis.
  struct Sums {
    /// (u[0] − u[n−1])²
    double across_ends = 0;
    /// The mean of (u[1] − u[0])² and (u[n−1] − u[n−2])², the steps beside the ends.
    double between_neighbours = 0;
    /// The wide difference u[2] − u[n−3] spans the ends too, but shares no point, and so no noise,
    /// with the differences above. These are its products with itself and with them.
    double wide_squared = 0;
    double wide_times_across = 0;
    double wide_times_step = 0;
    /// How many wide differences there were.
    double wide_count = 0;
    /// The square of the component along the axis, in the whole box and on each side.
    double component = 0;
    std::array<double, 2> on_side{};
    /// The same a sixth of the way in from each side, and the squared speed there and on the side.
    std::array<double, 2> inside{}, speed_inside{}, speed_on_side{};
    /// The change of slope across the ends, and the second difference beside them, squared. Each is
    /// taken with steps of one point, and of a sixth of the axis, in which noise counts for less.
    std::array<double, 2> kink{}, curvature{};
  };
  [[nodiscard]] double speed_squared() const;

  double precision_;
  std::vector<Sums> sums_;
};

}  // namespace divfree
