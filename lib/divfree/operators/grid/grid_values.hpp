#pragma once

// Internal: the values of a field on a grid with obstacles.

#include "divfree/operators/discretisation.hpp"
#include "divfree/operators/grid/axis_operator.hpp"
#include "divfree/operators/grid/wall_surface.hpp"

namespace divfree {

/// `index` with one entry replaced.
inline Shape with(Shape index, int axis, Index i) {
  index.at(axis) = i;
  return index;
}

/// Row-major.
inline Index flat(const Shape& index, const Shape& shape) {
  return (index[0] * shape[1] + index[1]) * shape[2] + index[2];
}
inline Shape unflat(Index position, const Shape& shape) {
  return {position / (shape[1] * shape[2]), position / shape[2] % shape[1], position % shape[2]};
}

/// Calls visit(index) for each index from `low` to `high`, both included, in row-major order.
template <class Visit>
void for_each_index(const Shape& low, const Shape& high, const Visit& visit) {
  for (Index i = low[0]; i <= high[0]; ++i) {
    for (Index j = low[1]; j <= high[1]; ++j) {
      for (Index k = low[2]; k <= high[2]; ++k) visit(Shape{i, j, k});
    }
  }
}

/// Says what becomes of each value, and writes values into rows by their global numbers. Component
/// c is along axis c. A `cell` is a node or a cell of the grid, and an `index` one of a component's
/// own array.
class GridValues {
public:
  using Role = Discretisation::Role;

  /// The domain and the axes must outlive it. Without a `level`, walls are staircases. Collective.
  GridValues(const Domain& domain, std::span<const AxisOperator> operators, const Slab* states,
             const WallLevel* level);
  GridValues(const GridValues&) = delete;
  GridValues& operator=(const GridValues&) = delete;

  const Grid& grid;
  const std::span<const AxisOperator> axes;
  const FlatLayout layout;
  const StateWindow window;
  const std::optional<WallSurface> surface;
  const bool has_obstacles;
  const bool on_faces;
  /// Whether the balances sit on the corners of the cells, as those of `box` do.
  const bool balances_corners;

  [[nodiscard]] int dimension() const { return grid.dimension(); }
  /// Whether a component's last value along an axis is its first one again.
  [[nodiscard]] bool repeats(int c, int a) const {
    return a == c ? axes[a].normal_repeats : axes[a].tangential_repeats;
  }
  /// The number of the first stored face. Face f of an axis is the low one of cell f.
  [[nodiscard]] Index first_face(int a) const { return grid.axes[a].faces == Faces::high ? 1 : 0; }
  /// Whether an index is within every axis that does not wrap.
  [[nodiscard]] bool has_cell(const Shape& cell) const;
  [[nodiscard]] Point place(int c, const Shape& index) const;
  /// Averages the cells on the two sides of each stored face of an axis.
  [[nodiscard]] Stencil cells_beside_faces(int a) const;

  /// A value behind a wall is 0, and one that touches the outside of a mask is ignored. None for a
  /// value that counts.
  [[nodiscard]] std::optional<Role> role_at_obstacle(int c, const Shape& index) const;
  /// On centres a fixed side holds a combination of values, each of which stays free.
  [[nodiscard]] Role role_at_sides(int c, const Shape& index) const;

  /// Adds a value to a row, in equal shares of its copies along the axes from `first_axis` on.
  void add(SparseRows& rows, int c, const Shape& index, double weight, int first_axis = 0) const;
  /// Adds the normal component on a side, beside a cell.
  void add_side_value(SparseRows& rows, int c, int end, const Shape& cell, double weight) const;
  /// Adds the normal component on one face of a fluid cell. False if it leaves the mask.
  bool add_face(SparseRows& rows, int c, int end, const Shape& cell, double weight) const;
};

}  // namespace divfree
