#pragma once

#include <vector>

#include "divfree/domain/cell_state.hpp"
#include "divfree/domain/domain.hpp"

namespace divfree {

/// The states of a rank's cells, and of those within reach of its stencils.
class StateWindow {
public:
  /// Without `states`, all is fluid. Collective.
  StateWindow(const Domain& domain, const Slab* states);

  /// The index of the distinct cell that an index along an axis stands for. Past the end of an axis
  /// that does not wrap, that is the last cell.
  [[nodiscard]] Index wrapped(int axis, Index i) const;
  /// A node that a side holds and a wall cuts off from the rest counts as solid.
  [[nodiscard]] CellState operator[](const Shape& cell) const;
  [[nodiscard]] bool is_fluid(const Shape& cell) const { return (*this)[cell] == CellState::fluid; }

private:
  [[nodiscard]] CellState stored(const Shape& cell) const;

  const Grid& grid_;
  /// The nodes that are not held whole by a side.
  std::array<Range, 3> free_{};
  Shape shape_;
  std::vector<Index> plane_starts_;  ///< For each plane of the grid that is in the window.
  std::vector<double> states_;
};

}  // namespace divfree
