#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "divfree/base/index.hpp"

namespace divfree {

enum class Side { open, periodic, wall, noslip, fixed };
[[nodiscard]] std::string_view name(Side side);
[[nodiscard]] Side parse_side(std::string_view text);
inline bool is_wall(Side side) { return side == Side::wall || side == Side::noslip; }
/// Whether the flux through the side is prescribed.
inline bool is_closed(Side side) { return is_wall(side) || side == Side::fixed; }

/// The difference that a central scheme takes at an open side.
enum class Ends {
  smooth,  ///< The central difference, on values that a cubic continues past the side.
  /// A one-sided difference, as in numpy.gradient. It leaves a ripple in second derivatives.
  numpy,
};
[[nodiscard]] std::string_view name(Ends ends);
[[nodiscard]] Ends parse_ends(std::string_view text);

/// Which face of each cell a staggered component stores along its own axis.
enum class Faces { both, low, high };

/// One axis of a rectilinear grid, with its two sides.
class Axis {
public:
  /// An axis of `count` nodes or cell centres, the first at `origin`. Direction 0 is x, 1 is y and
  /// 2 is z.
  static Axis uniform(int direction, Index count, double step, double origin = 0);
  /// An axis from rising nodes or cell centres, whose cells meet midway between them. It is taken
  /// as uniform if no point is further than `tolerance` from equal steps.
  static Axis from_points(int direction, std::vector<double> points, double tolerance = 0);
  /// An axis from rising cell edges, whose centres lie midway between them.
  static Axis from_edges(int direction, std::vector<double> edges, double tolerance = 0);

  [[nodiscard]] int direction() const { return direction_; }
  [[nodiscard]] char letter() const { return static_cast<char>('x' + direction_); }
  /// The name of a side, such as "x-" for end 0 and "x+" for end 1.
  [[nodiscard]] std::string side_name(int end) const { return {letter(), end == 0 ? '-' : '+'}; }

  [[nodiscard]] Index size() const { return std::ssize(points_); }
  [[nodiscard]] const std::vector<double>& points() const { return points_; }
  [[nodiscard]] const std::vector<double>& edges() const { return edges_; }
  [[nodiscard]] bool is_uniform() const { return step_.has_value(); }
  /// The distance from point i to point i + 1.
  [[nodiscard]] double gap(Index i) const { return step_.value_or(points_[i + 1] - points_[i]); }
  /// The width of cell i.
  [[nodiscard]] double width(Index i) const { return step_.value_or(edges_[i + 1] - edges_[i]); }
  /// The length that each point stands for. End nodes have half a step, and so do the two copies of
  /// a point that a periodic axis repeats.
  [[nodiscard]] std::vector<double> point_widths(bool on_nodes) const;
  [[nodiscard]] bool is_periodic() const { return sides[0] == Side::periodic; }
  /// Whether a central scheme continues the values past a side by a cubic. The cubics of the two
  /// sides must not share a point, so an axis of under 8 points keeps one-sided differences.
  [[nodiscard]] bool has_smooth_end(int end) const {
    return sides.at(end) == Side::open && ends.at(end) == Ends::smooth && size() >= 8;
  }
  /// A copy whose walls and fixed sides are open instead. Those sides keep their one-sided
  /// differences.
  [[nodiscard]] Axis opened() const;
  /// A copy with the same cells, whose points are elsewhere in them. It is not uniform.
  [[nodiscard]] Axis with_points(std::vector<double> points) const;
  /// A copy with the same points, whose cells have these edges. It is not uniform.
  [[nodiscard]] Axis with_edges(std::vector<double> edges) const;

  bool operator==(const Axis&) const = default;

  std::array<Side, 2> sides{Side::open, Side::open};
  std::array<Ends, 2> ends{Ends::smooth, Ends::smooth};
  /// Whether a side has no area, as it lies on the axis of symmetry or on a pole. Its kind is wall.
  std::array<bool, 2> collapsed{};
  /// Whether the last point is the first one again, on a periodic axis of nodes or centres.
  bool repeated_end = false;
  Faces faces = Faces::both;
  /// If rounded coordinates were put back on equal steps, the furthest that one was moved.
  double rounding = 0;

private:
  Axis() = default;

  int direction_ = 0;
  std::vector<double> points_;
  std::vector<double> edges_;
  std::optional<double> step_;
};

inline bool has_fourier_modes(const Axis& axis) { return axis.is_periodic() && axis.is_uniform(); }

}  // namespace divfree
