#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "divfree/geometry/grid.hpp"

namespace divfree {

/// The numbers, and the order of each cell's nodes, are VTK's.
enum class CellType : std::uint8_t {
  triangle = 5,
  quadrilateral = 9,
  tetrahedron = 10,
  hexahedron = 12,
  prism = 13,
  pyramid = 14,
  triangle6 = 22,
  quadrilateral8 = 23,
  tetrahedron10 = 24,
  hexahedron20 = 25,
  prism15 = 26,
  pyramid13 = 27,
  quadrilateral9 = 28,
  hexahedron27 = 29,
  prism18 = 32,
  pyramid14 = 200,  ///< Gmsh's, which VTK lacks: pyramid13, then the centre of the base.
};

struct CellShape {
  CellType type;
  int dimension;
  /// The type that its corners, which come first, form alone.
  CellType linear;
  /// For each node, the corners whose mean it is on an undistorted cell.
  std::vector<std::vector<int>> nodes;
};

[[nodiscard]] const std::vector<CellShape>& cell_shapes();
[[nodiscard]] const CellShape& shape_of(CellType type);
/// The only type of that dimension with that many nodes, if there is one.
[[nodiscard]] std::optional<CellType> cell_type(int dimension, Index nodes);

}  // namespace divfree
