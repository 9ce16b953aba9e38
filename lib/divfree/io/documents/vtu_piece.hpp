#pragma once

#include <string_view>
#include <vector>

#include "divfree/geometry/vector3.hpp"
#include "divfree/io/documents/vtk_file.hpp"

namespace divfree::documents {

/// One Piece of an unstructured grid, short of its cells, which `for_each_cell` reads.
struct VtuPiece {
  std::vector<Point> points;
  /// A ghost is a copy of something that another piece owns, or is blanked out.
  std::vector<bool> is_ghost_point, is_ghost_cell;
  /// Numbers for the points that hold in all pieces, or none.
  std::vector<double> global_ids;

  [[nodiscard]] Index cell_count() const { return std::ssize(is_ghost_cell); }
  bool operator==(const VtuPiece&) const = default;
};

/// @throws Error unless the arrays agree with each other.
[[nodiscard]] VtuPiece read_piece(const VtkFile& file, pugi::xml_node piece);

/// Whether a point or cell array serves only to mark ghosts.
[[nodiscard]] bool is_ghost_array(std::string_view name);

}  // namespace divfree::documents
