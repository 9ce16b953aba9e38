#pragma once

#include <array>
#include <span>
#include <vector>

#include "divfree/geometry/grid.hpp"

namespace divfree {

/// The layers of nodes or cells that are stored beyond the ends of one axis. Indices run with
/// rising coordinates.
struct HaloAxis {
  Index before = 0, after = 0;
  /// The number of nodes or cells between them.
  Index points = 0;
  /// After so many points the values repeat. It is 0 unless the axis is periodic.
  Index period = 0;

  /// The part of a stored line that counts. A line with one value fewer than there are stored cells
  /// holds only the faces between them, and so loses one value fewer at each end.
  [[nodiscard]] Range kept(Index extent) const;
  /// For each value of a stored line, the place in the kept part that it is a copy of, or else −1.
  [[nodiscard]] std::vector<Index> sources(Index extent) const;
};

/// The stored points round a grid that are no part of it. Its axes are in memory order.
struct Halo {
  std::array<HaloAxis, 3> axes;

  /// Whether there is any such point.
  explicit operator bool() const;
  /// The shape of a stored array without its halo, and that of a new array with it.
  [[nodiscard]] Shape inside(Shape stored) const;
  [[nodiscard]] Shape around(Shape shape) const;

  /// The same halo with the periods of a grid whose ends are decided.
  [[nodiscard]] Halo wrapped_like(const Grid& grid) const;
  /// The same halo round a new field with these shapes, which may lie between the grid's nodes.
  [[nodiscard]] Halo round_field(std::span<const Shape> shapes) const;
};

}  // namespace divfree
