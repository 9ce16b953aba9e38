#pragma once

#include <cstdint>

#include "divfree/geometry/resolve/steps.hpp"

namespace divfree::resolving {

inline constexpr Index fewest_cells_in_portion = 64;

/// This rank's portion of a table of cells. Each row holds a cell's nodes in VTK's order, and may
/// be padded with −1. Every function is collective.
class CellRows {
public:
  CellRows(Comm comm, const CellTable& table, int dimension);

  /// A hash of the whole table, which does not depend on the number of ranks.
  [[nodiscard]] std::uint64_t hash() const;
  /// This rank's portion of the mesh.
  [[nodiscard]] Mesh make_mesh(PointSet set) const;

private:
  [[nodiscard]] Index entry(Index cell, Index k) const {
    return static_cast<Index>(
        table_.values[is_transposed_ ? k * cells_.size() + cell : cell * width_ + k]);
  }

  Comm comm_;
  NumberArray table_;
  bool is_transposed_ = false;
  Index width_ = 0;
  Range cells_;  ///< The numbers of this rank's rows.
};

/// Checks that an array has whole numbers, and leaves it at most so many axes.
[[nodiscard]] NumberArray whole_numbers(NumberArray array, const Option& option, std::size_t axes);

}  // namespace divfree::resolving
