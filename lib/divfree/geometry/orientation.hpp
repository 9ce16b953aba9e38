#pragma once

#include <array>
#include <utility>
#include <vector>

#include "divfree/geometry/simplices.hpp"

namespace divfree {

/// The face of a simplex opposite one of its nodes.
struct SimplexFace {
  std::array<Index, 3> nodes;  ///< In rising order, so that neighbours list a face alike.
  Index slot;                  ///< This is 4 · simplex + the place of the opposite node.
  bool odd;                    ///< The parity of that sort. Like-handed neighbours differ in it.
};

/// Turns round the cells that disagree with their neighbours, and returns the boundary's faces.
/// A cell that a displaced node has pushed inside out keeps its negative volume, so that the
/// fluxes of all cells still cancel. `adjacent`, unless null, gets the cells on each inner face.
/// Collective over the ranks that share the mesh.
/// @throws Error if cells overlap, or if the mesh folds over itself.
[[nodiscard]] std::vector<SimplexFace> orient(const Mesh& mesh, std::vector<Simplex>& simplices,
                                              std::vector<std::pair<Index, Index>>* adjacent);

}  // namespace divfree
