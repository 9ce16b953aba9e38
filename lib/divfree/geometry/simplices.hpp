#pragma once

#include <array>
#include <vector>

#include "divfree/geometry/mesh.hpp"
#include "divfree/geometry/vector3.hpp"

namespace divfree {

/// A triangle or a tetrahedron, which is part of one of the mesh's cells.
struct Simplex {
  std::array<Index, 4> nodes{};  ///< Only the first dimension + 1 of these are used.
  Index cell = 0;
};

/// Splits the cells into simplices on their own nodes, or on their corners alone, such that
/// neighbours agree on their common faces. The split depends on where the nodes are and not on
/// their numbers. All the simplices of one cell have the same handedness. No cell may be a
/// polyhedron.
[[nodiscard]] std::vector<Simplex> split_cells(const Mesh& mesh, bool corners_only);

/// The faces of a first-order 3-D cell, as places in its list of nodes. They all run the same way.
[[nodiscard]] const std::vector<std::vector<int>>& faces_of_shape(CellType linear);

/// ∫ ∇φₖ over the simplex, for the linear function φₖ of each of its nodes.
[[nodiscard]] inline std::array<Point, 4> integrated_gradients(const Mesh& mesh,
                                                               const Simplex& simplex) {
  using namespace vector3;
  const Point a = mesh.offset(simplex.nodes[0], simplex.nodes[1]);
  const Point b = mesh.offset(simplex.nodes[0], simplex.nodes[2]);
  const auto with_first = [](const Point& x, const Point& y, const Point& z) {
    return std::array{-1.0 * (x + y + z), x, y, z};
  };
  if (mesh.dimension == 2)
    return with_first({b[1] / 2, -b[0] / 2, 0}, {-a[1] / 2, a[0] / 2, 0}, {});
  const Point c = mesh.offset(simplex.nodes[0], simplex.nodes[3]);
  return with_first(1.0 / 6 * cross(b, c), 1.0 / 6 * cross(c, a), 1.0 / 6 * cross(a, b));
}

/// The volume is negative for a left-handed simplex.
[[nodiscard]] inline double signed_volume(const Mesh& mesh, const Simplex& simplex) {
  using namespace vector3;
  return inner(integrated_gradients(mesh, simplex)[1],
               mesh.offset(simplex.nodes[0], simplex.nodes[1]));
}

}  // namespace divfree
