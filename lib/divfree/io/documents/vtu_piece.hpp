#pragma once

#include <map>
#include <span>
#include <vector>

#include "divfree/geometry/mesh.hpp"
#include "divfree/io/documents/vtk_file.hpp"

namespace divfree::documents {

/// The points and cells of one Piece of an unstructured grid.
struct VtuPiece {
  std::vector<Point> points;
  /// VTK's numbers for the types of the cells.
  std::vector<int> types;
  std::vector<Index> starts{0};  ///< Where each cell starts in `nodes`, and where the last ends.
  std::vector<Index> nodes;
  /// The faces of each cell that is a polyhedron.
  std::map<Index, CellFaces> faces;
  /// A ghost is a copy of something that another piece owns, or is blanked out.
  std::vector<bool> is_ghost_point, is_ghost_cell;
  /// Numbers for the points that hold in all pieces, or none.
  std::vector<double> global_ids;

  [[nodiscard]] Index cell_count() const { return std::ssize(types); }
  [[nodiscard]] std::span<const Index> cell(Index k) const {
    return {nodes.data() + starts[k], nodes.data() + starts[k + 1]};
  }
  bool operator==(const VtuPiece&) const = default;
};

/// @throws Error unless the arrays agree with each other, and every index is in range.
[[nodiscard]] VtuPiece read_piece(const VtkFile& file, pugi::xml_node piece);

/// Whether a point or cell array serves only to mark ghosts.
[[nodiscard]] bool is_ghost_array(std::string_view name);

}  // namespace divfree::documents
