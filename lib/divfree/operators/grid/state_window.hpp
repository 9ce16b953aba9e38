#pragma once

#include <vector>

#include "divfree/geometry/cell_state.hpp"
#include "divfree/geometry/domain.hpp"

namespace divfree {

/// The states of a rank's cells, and of those within reach of its stencils. On a staircase, a node
/// that a side holds whole, and that a wall cuts off from the rest, counts as solid.
class StateWindow {
public:
  /// In cells. Rows and faces are shared out a little differently from cells, and the fits of cut
  /// cells reach further.
  static constexpr Index reach = 12;

  /// Without `states`, all is fluid. Collective.
  StateWindow(const Domain& domain, const Slab* states, bool is_staircase = true);

  /// The index of the distinct cell that an index along an axis stands for. Past the end of an axis
  /// that does not wrap, that is the last cell.
  [[nodiscard]] Index wrapped(int axis, Index i) const { return wrapped_[axis][i + reach]; }
  [[nodiscard]] CellState operator[](const Shape& cell) const {
    return states_.empty() ? CellState::fluid : states_[position(cell)];
  }
  [[nodiscard]] bool is_fluid(const Shape& cell) const { return (*this)[cell] == CellState::fluid; }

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
  std::vector<Index> plane_starts_;  ///< For each plane of the grid; −1 outside the window.
  std::vector<CellState> states_;
};

}  // namespace divfree
