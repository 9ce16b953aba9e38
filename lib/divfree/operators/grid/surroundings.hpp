#pragma once

#include <cstdint>
#include <vector>

#include "divfree/operators/grid/grid_values.hpp"

namespace divfree {

/// Tells which control volumes are clear of all obstacles, and which lie deep inside one. Those are
/// nearly all, and their balances need no look at any wall.
class Surroundings {
public:
  /// What the cells of a control volume and those that touch them are.
  enum Kind : std::uint8_t { all_fluid = 1, no_fluid = 2, mixed = all_fluid | no_fluid };

  /// The values must outlive it.
  explicit Surroundings(const GridValues& values) : values_(values) {}

  /// `row` is the index of one of this rank's control volumes, which must not lie on a side. A
  /// whole line is worked out at once, so it is fastest to ask in row-major order.
  [[nodiscard]] Kind of(const Shape& row);

private:
  /// The cells that a row covers along an axis, and one more on each side.
  [[nodiscard]] Range near_cells(int axis, Index row) const;
  void survey_line();

  const GridValues& values_;
  Shape line_{-1, -1, -1};  ///< The first row of the current line, which runs along the last axis.
  /// For each cell along that axis, the Kind of the cells that are near the line there.
  std::vector<std::uint8_t> kinds_;
};

}  // namespace divfree
