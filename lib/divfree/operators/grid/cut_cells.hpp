#pragma once

// Internal: the flux balances of the control volumes that a wall cuts.

#include <map>

#include "divfree/operators/mesh/local_fit.hpp"

namespace divfree {

/// A control volume is known by its anchor, a place on the half-grid of a WallSurface: its node or
/// centre or, for `box`, its corner. It consists of one octant (a quadrant in 2-D) towards each of
/// its corners. The octants of an anchor behind the wall each join the nearest fluid anchor at that
/// corner, so there are no tiny volumes, and the two sides of a thin plate stay apart.
///
/// A face that the wall leaves whole has the scheme's own flux. All others carry their open area
/// times a LocalFit of the velocity. Nothing is counted through the wall itself.
class CutCells {
public:
  /// The values must have a surface, and outlive this. `degree` is that of the fits.
  CutCells(const GridValues& values, int degree);

  struct Balance {
    double volume = 0;  ///< Of the fluid. 0 if the anchor is behind a wall.
    bool leaves_mask = false;
    /// Unfinished rows: the outflow to other control volumes, and through each side of each axis.
    SparseRows inner;
    std::array<std::array<SparseRows, 2>, 3> sides;
    std::vector<Shape> neighbours;  ///< The rows that it exchanges fluid with.
  };
  /// None if no wall is near enough to touch the row's control volume.
  [[nodiscard]] std::optional<Balance> balance(const Shape& row) const;

private:
  /// The box between an anchor and one corner of its control volume.
  struct Octant {
    Shape anchor, corner;
  };
  using Fits = std::map<Shape, LocalFit>;  ///< By the anchor of the other control volume.

  [[nodiscard]] bool is_inside(const Shape& k) const;
  [[nodiscard]] bool is_near(const Shape& anchor, bool (*test)(CellState)) const;
  [[nodiscard]] std::optional<Shape> owner(const Octant& octant) const;
  [[nodiscard]] double fluid_volume(const Octant& octant) const;
  [[nodiscard]] bool is_whole(const Shape& anchor, int c, int end) const;
  [[nodiscard]] Shape row_of(const Shape& anchor) const;
  [[nodiscard]] Shape cell_at(const Shape& k) const;
  template <class Visit>
  void for_each_neighbour(const Shape& k, int skipped_axis, const Visit& visit) const;

  void add_anchor(const Shape& anchor, Balance& sum) const;
  void add_whole_face(const Shape& anchor, int c, int end, Balance& sum) const;
  void add_octant_face(const Shape& anchor, const Octant& octant, int c, bool at_corner, Fits& fits,
                       Balance& sum) const;
  [[nodiscard]] std::optional<Shape> nearest_fluid_on_side(const Octant& octant, int c,
                                                           int end) const;

  const GridValues& values_;
  const WallSurface& surface_;
  int degree_;
  /// Along each axis: the first and the last k that a balance covers, the anchors of each row, and
  /// the row of each point or corner.
  std::array<std::array<Index, 2>, 3> limits_{};
  std::array<std::vector<std::array<Index, 2>>, 3> anchors_;
  std::array<std::vector<Index>, 3> rows_;
};

}  // namespace divfree
