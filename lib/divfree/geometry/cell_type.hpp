#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "divfree/geometry/grid.hpp"

namespace divfree {

/// The kinds of cell. Their numbers, and the order of each cell's nodes, are those of VTK.
enum class CellType : std::uint8_t {
  triangle = 5,
  polygon = 7,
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
  polyhedron = 42,
  pyramid14 = 200,  ///< Gmsh has this, and VTK does not. It adds the base's centre to pyramid13.
};

/// Polygons and polyhedra have any number of nodes, all of them corners, and so no CellShape.
[[nodiscard]] constexpr bool is_polytope(CellType type) {
  return type == CellType::polygon || type == CellType::polyhedron;
}

struct CellShape {
  CellType type;
  int dimension;
  /// The first-order type that the cell's corners form by themselves. The corners are its first
  /// nodes.
  CellType linear;
  /// For each node, the corners whose mean it is on an undistorted cell.
  std::vector<std::vector<int>> nodes;
};

[[nodiscard]] const std::vector<CellShape>& cell_shapes();
[[nodiscard]] const CellShape& shape_of(CellType type);
/// The only type of that dimension with that many nodes, if there is one.
[[nodiscard]] std::optional<CellType> cell_type(int dimension, Index nodes);

}  // namespace divfree
