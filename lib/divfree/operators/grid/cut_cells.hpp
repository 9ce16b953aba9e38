#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "divfree/operators/grid/local_fit.hpp"

namespace divfree {

/// The flux balances of the control volumes that a wall cuts.
///
/// Places are indices k on the half-grid of a WallSurface. A control volume is known by its anchor:
/// the place of its node or centre or, for scheme box, of the cell corner that it surrounds. The
/// volume consists of one octant (a quadrant in 2-D) between the anchor and each of its own
/// corners. If an anchor is behind the wall, each of its octants joins the nearest fluid anchor
/// that shares that corner. So there are no tiny volumes, and the two sides of a thin plate stay
/// apart.
///
/// A face that the wall leaves whole has the scheme's own flux. Any other carries its open area
/// times a LocalFit of the velocity. No flux is counted through the wall itself.
class CutCells {
public:
  /// The values must have a surface, and outlive this. `degree` is that of the fits.
  CutCells(const GridValues& values, int degree);

  struct Balance {
    double volume = 0;         ///< The volume of fluid, which is 0 if the anchor is behind a wall.
    bool leaves_mask = false;  ///< Whether the balance would need values from outside the mask.
    /// The outflow to other control volumes, and through each side of each axis. Each is a single
    /// row that has not been ended.
    SparseRows inner;
    std::array<std::array<SparseRows, 2>, 3> sides;
    std::vector<Shape> neighbours;  ///< The rows that it exchanges fluid with.
  };
  /// The balance of a row, or nothing if no wall is near enough to touch its control volume.
  [[nodiscard]] std::optional<Balance> balance(const Shape& row) const;

private:
  /// The box between an anchor and one corner of its control volume.
  struct Octant {
    Shape anchor, corner;
  };
  /// The fit of the flux to each neighbouring control volume, filed by that volume's anchor.
  using Fits = std::map<Shape, LocalFit>;

  /// Whether a place lies in the part of the box that has balances.
  [[nodiscard]] bool is_inside(const Shape& k) const;
  [[nodiscard]] bool is_near(const Shape& anchor, bool (*test)(CellState)) const;
  /// The anchor of the control volume that an octant belongs to, if any.
  [[nodiscard]] std::optional<Shape> owner(const Octant& octant) const;
  /// The factor 2πr at a position of WallSurface along the radius, and 1 along any other axis.
  [[nodiscard]] double girth(int axis, double position) const;
  /// The distance from k to k + 1 or, along the radius, the area of that ring.
  [[nodiscard]] double extent(int axis, Index k) const;
  [[nodiscard]] double fluid_volume(const Octant& octant) const;
  /// Whether one face of an anchor's control volume, and the anchor beyond it, are clear of walls.
  [[nodiscard]] bool is_whole(const Shape& anchor, int c, int end) const;
  [[nodiscard]] Shape row_of(const Shape& anchor) const;
  [[nodiscard]] Shape cell_at(const Shape& k) const;
  template <class Visit>
  void for_each_neighbour(const Shape& k, int skipped_axis, const Visit& visit) const;

  void add_anchor(const Shape& anchor, Balance& sum) const;
  void add_whole_face(const Shape& anchor, int c, int end, Balance& sum) const;
  void add_octant_face(const Shape& anchor, const Octant& octant, int c, bool at_corner, Fits& fits,
                       Balance& sum) const;
  /// The fluid cell, among those that touch one side of axis c, that is nearest to the octant.
  [[nodiscard]] std::optional<Shape> nearest_fluid_on_side(const Octant& octant, int c,
                                                           int end) const;

  const GridValues& values_;
  const WallSurface& surface_;
  int degree_;
  std::vector<double> ring_areas_;  ///< For each point of the radius, if there is one.
  // Each of these has an entry for each axis.
  /// The first and the last k that a balance covers.
  std::array<std::array<Index, 2>, 3> limits_{};
  /// The first and the last anchor of each row.
  std::array<std::vector<std::array<Index, 2>>, 3> anchors_;
  /// The row of the anchor at k, filed under k / 2.
  std::array<std::vector<Index>, 3> rows_;
};

}  // namespace divfree
