#pragma once

#include <array>

#include "divfree/io/documents/vtk_step.hpp"
#include "divfree/io/mesh/mesh_builder.hpp"

namespace divfree::documents {

struct Joining {
  JoinedRows nodes;
  /// The cells of each dimension have places of their own.
  std::array<JoinedRows, 4> by_dimension;
  int dimension = 0;

  /// The nodes, or the cells of the highest dimension.
  [[nodiscard]] const JoinedRows& rows(Centre centre) const {
    return centre == Centre::node ? nodes : by_dimension.at(dimension);
  }
};

/// Adds the pieces to an empty builder as one mesh, in the order in which nodes and cells first
/// appear. Nodes of different pieces that lie in one place become one, unless their global numbers
/// differ. Ghost cells, and cells that an earlier piece has too, are left out.
[[nodiscard]] Joining join_pieces(const VtkStep& step, MeshBuilder& builder);

}  // namespace divfree::documents
