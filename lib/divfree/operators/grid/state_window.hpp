#pragma once

#include <array>
#include <vector>

#include "divfree/geometry/cell_state.hpp"
#include "divfree/geometry/domain.hpp"

namespace divfree {

/// The states of this rank's cells, and of the cells on nearby planes that its stencils reach.
/// Together these planes are called the window.
class StateWindow {
public:
  /// The number of planes on each side of a rank's own. It allows for the fits of cut cells, and
  /// for rows and faces being shared among the ranks a little differently from cells.
  static constexpr Index reach = 12;

  /// If `states` is null, every cell is fluid. If the walls are a staircase, a node counts as solid
  /// when a side holds its whole velocity and the nearest node inside is behind a wall. Collective.
  StateWindow(const Domain& domain, const Slab* states, bool is_staircase = true);

  /// The cell that an index along an axis stands for. On a periodic axis the index wraps, and a
  /// repeated end becomes the first cell. On any other it stops at the end.
  [[nodiscard]] Index wrapped(int axis, Index i) const { return wrapped_[axis][i + reach]; }
  [[nodiscard]] CellState operator[](const Shape& cell) const {
    return states_.empty() ? CellState::fluid : states_[position(cell)];
  }
  [[nodiscard]] bool is_fluid(const Shape& cell) const { return (*this)[cell] == CellState::fluid; }
  /// The states of a cell and of those after it along the last axis. There must be states.
  [[nodiscard]] const CellState* states_from(const Shape& cell) const {
    return &states_[position(cell)];
  }

  /// Another array's values on the window's planes, to be indexed by `position`. Collective.
  [[nodiscard]] std::vector<double> fetch(const Slab& values) const;
  [[nodiscard]] Index position(const Shape& cell) const {
    return plane_starts_[wrapped(0, cell[0])] + wrapped(1, cell[1]) * shape_[2] +
           wrapped(2, cell[2]);
  }

private:
  void close_cut_off_nodes(const Grid& grid);

  Shape shape_;
  std::array<std::vector<Index>, 3> wrapped_;
  /// Where each plane of the grid starts in `states_`, or −1 if it is outside the window.
  std::vector<Index> plane_starts_;
  std::vector<CellState> states_;
};

}  // namespace divfree
