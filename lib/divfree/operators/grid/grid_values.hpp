#pragma once

#include <optional>
#include <span>

#include "divfree/operators/discretisation.hpp"
#include "divfree/operators/grid/axis_operator.hpp"
#include "divfree/operators/grid/wall_surface.hpp"

namespace divfree {

/// `index` with one entry replaced.
inline Shape with(Shape index, int axis, Index i) {
  index.at(axis) = i;
  return index;
}

/// These convert between an index and its row-major position in an array.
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

/// The values of a vector field on a grid that may have obstacles. It says what becomes of each
/// value, and adds values to the rows of a matrix by their global numbers.
///
/// Component c points along axis c. A `cell` is the index of a node or a cell of the grid. An
/// `index` is one into a component's own array, which differs from that if values are on faces.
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
  /// There is a surface only if walls cut through the cells.
  const std::optional<WallSurface> surface;
  const bool has_obstacles;
  const bool on_faces;
  /// Whether the balances sit on the corners of the cells, as those of scheme box do.
  const bool balances_corners;

  [[nodiscard]] int dimension() const { return grid.dimension(); }
  /// Whether a component's last value along an axis is its first one again.
  [[nodiscard]] bool repeats(int c, int a) const {
    return a == c ? axes[a].normal_repeats : axes[a].tangential_repeats;
  }
  /// The number of the first stored face. Face f of an axis is the low one of cell f.
  [[nodiscard]] Index first_face(int a) const { return grid.axes[a].faces == Faces::high ? 1 : 0; }
  /// Whether a cell exists: its index is in range along every axis that does not wrap.
  [[nodiscard]] bool has_cell(const Shape& cell) const;
  [[nodiscard]] Point place(int c, const Shape& index) const;
  /// The stencil that averages the cells on the two sides of each stored face of an axis.
  [[nodiscard]] Stencil cells_beside_faces(int a) const;

  /// The role of a value that an obstacle makes inactive, or nothing if it is active. A value
  /// behind a wall is zero, and one that touches the outside of a mask is ignored.
  [[nodiscard]] std::optional<Role> role_at_obstacle(int c, const Shape& index) const;
  /// The role that the sides of the box give to an active value. With values at centres, a fixed
  /// side holds only a combination of values, so each of those is free.
  [[nodiscard]] Role role_at_sides(int c, const Shape& index) const;

  /// Fills in the weights, the roles, the held functionals and the seams of this rank's values.
  void describe(Discretisation& out) const;

  /// Adds a value to the current row. If axes from `first_axis` on repeat it, the weight is shared
  /// equally among its copies.
  void add(SparseRows& rows, int c, const Shape& index, double weight, int first_axis = 0) const;
  /// Adds the normal component on one side of axis c, beside the given cell.
  void add_side_value(SparseRows& rows, int c, int end, const Shape& cell, double weight) const;
  /// Adds the normal component on one face of a fluid cell, which is nothing at a wall. Returns
  /// false if the cell beyond the face is outside the mask.
  bool add_face(SparseRows& rows, int c, int end, const Shape& cell, double weight) const;

private:
  void describe_value(int c, const Shape& index, Discretisation& out) const;
  /// With values at centres, a fixed side holds the normal component that is extrapolated to it.
  void hold_side_values(int c, const Shape& index,
                        Discretisation::Functionals& fixed_normals) const;
};

}  // namespace divfree
