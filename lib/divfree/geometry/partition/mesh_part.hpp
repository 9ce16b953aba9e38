#pragma once

// How a mesh is shared among ranks.
//
// A *portion* is what one rank reads: a Mesh with all the points and tags, and a run of the cells.
// A *part* is what it then works on. That is a Mesh too, with nodes and cells counted afresh:
//
//  - the nodes that the rank owns, which lie together, and the cells whose first node is one;
//  - the `overlap` layers of cells round those nodes;
//  - the *skin*, which is every cell at a node of the boundary or of a side that holds values.
//
// With the skin, every rank sees the whole boundary, and so names its sides, joins its cuts and
// measures distances to its walls just as one rank would.

#include <map>
#include <string>
#include <vector>

#include "divfree/geometry/held_items.hpp"
#include "divfree/geometry/mesh.hpp"

namespace divfree {

/// The balance of a polyhedron reaches this far, and so do the lines along which the values on a
/// side are extrapolated.
inline constexpr int overlap = 4;

struct MeshPart {
  HeldItems nodes, cells;
  /// For each held node, whether all its cells are held too. It is empty for a whole mesh.
  std::vector<bool> is_surrounded;
};

/// Where faces of the boundary are joined, as on periodic sides, the overlap must go on beyond
/// them. A thick skin provides for that, by having as many layers as the overlap.
enum class Skin { thin, thick };

/// Makes this rank's part from the portions of all ranks, whose cells must be sound and numbered.
/// `kinds` tells which tags hold values. Collective.
[[nodiscard]] Mesh take_part(const Comm& comm, const Mesh& portion,
                             const std::map<std::string, Side>& kinds, Skin skin);

}  // namespace divfree
