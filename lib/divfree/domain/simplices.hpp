#pragma once

#include <array>
#include <vector>

#include "divfree/domain/mesh.hpp"

namespace divfree {

/// A triangle or a tetrahedron, which is part of one of the mesh's cells.
struct Simplex {
  std::array<Index, 4> nodes{};  ///< The first dimension + 1 count.
  Index cell = 0;
};

/// Splits the cells into simplices on their own nodes, or on their corners alone, such that
/// neighbours agree on their common faces. The split depends on where the nodes are and not on
/// their numbers. All the simplices of one cell have the same handedness.
[[nodiscard]] std::vector<Simplex> split_cells(const Mesh& mesh, bool corners_only);

/// The volume is negative for a left-handed simplex.
[[nodiscard]] double signed_volume(const Mesh& mesh, const Simplex& simplex);
/// ∫ ∇φₖ over the simplex, for the linear function φₖ of each of its nodes.
[[nodiscard]] std::array<Point, 4> integrated_gradients(const Mesh& mesh, const Simplex& simplex);

}  // namespace divfree
