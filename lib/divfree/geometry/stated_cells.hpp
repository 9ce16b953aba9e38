#pragma once

#include <optional>

#include "divfree/arrays/number_array.hpp"

namespace divfree {

/// The area or the volume of each cell.
struct CellMeasure {
  /// In powers of the coordinates' unit. They are NaN where a cell has none.
  NumberArray sizes;
  /// The letter of each of their axes.
  std::string axes;
  /// An area is one across x and y, or else across the axes that it has.
  bool is_volume = false;
};

/// What an input says of its cells, beyond where their points are.
struct StatedCells {
  /// What the work does with the cells. Only totals can follow a measure that the grid contradicts.
  enum class Use { differences, budgets, totals };

  /// For each entry of `coords`, the two ends of every cell. An entry with a name but no values is
  /// one that the input names and lacks, and an entry with neither says nothing.
  std::vector<NumberArray> bounds;
  std::optional<CellMeasure> measure;
  Use use = Use::differences;
};

}  // namespace divfree
