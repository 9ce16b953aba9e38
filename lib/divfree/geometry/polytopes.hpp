#pragma once

// Cells of any shape, which are known only by their faces.

#include "divfree/geometry/simplices.hpp"

namespace divfree {

/// The faces of any cell, on its corners. In 2-D they are its edges, in order round it. They all
/// run the same way as seen from outside, and none repeats a node.
/// @throws Error if a polyhedron's faces do not close.
[[nodiscard]] CellFaces cell_faces(const Mesh& mesh, Index cell);

/// The area times the normal of a ring of nodes in space, by the right-hand rule.
[[nodiscard]] Point ring_area(const Mesh& mesh, std::span<const Index> ring);

/// Cuts a ring of nodes, which may be concave or warped, into triangles that run the same way. The
/// cuts depend only on where the nodes are, so two cells cut their common face alike.
[[nodiscard]] std::vector<std::array<Index, 3>> triangulate_ring(const Mesh& mesh,
                                                                 std::vector<Index> ring);

/// Appends each cell's centroid to the mesh's points, and returns the simplices that join it to the
/// cell's faces. Where a concave cell hides a face from its centroid, those have the other
/// handedness, so that signed sums over the cell are still right.
[[nodiscard]] std::vector<Simplex> split_round_centres(Mesh& mesh);

}  // namespace divfree
