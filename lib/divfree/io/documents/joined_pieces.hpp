#pragma once

#include <vector>

#include "divfree/io/documents/vtu_piece.hpp"
#include "divfree/io/mesh/mesh_builder.hpp"

namespace divfree::documents {

/// What a node or a cell of a piece becomes in the joined mesh.
struct JoinedRow {
  Index place = -1;  ///< Its number there, or −1 if it is not part of it.
  /// Whether its values count. Those of a ghost do not, if another piece owns the same place.
  bool is_source = false;
};

/// The rows of each piece, and how many places they fill.
struct JoinedRows {
  std::vector<std::vector<JoinedRow>> of_piece;
  Index places = 0;
};

struct Joining {
  JoinedRows nodes, cells;
  [[nodiscard]] const JoinedRows& rows(Centre centre) const {
    return centre == Centre::node ? nodes : cells;
  }
};

/// Adds the pieces to an empty builder as one mesh, in the order in which nodes and cells first
/// appear. Nodes of different pieces that lie in one place become one, unless their global numbers
/// differ. Ghost cells, and cells that an earlier piece has too, are left out.
[[nodiscard]] Joining join_pieces(const std::vector<VtuPiece>& pieces, MeshBuilder& builder);

}  // namespace divfree::documents
