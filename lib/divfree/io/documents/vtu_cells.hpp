#pragma once

#include <functional>
#include <vector>

#include "divfree/geometry/mesh.hpp"
#include "divfree/io/documents/vtk_file.hpp"

namespace divfree::documents {

struct VtuCell {
  Index row = 0;
  int type = 0;  ///< VTK's number for it.
  std::vector<Index> nodes;
  CellFaces faces;  ///< Only a polyhedron has any.
};

/// Returns the number of cells in a Piece.
/// @throws Error unless it has a type for each.
[[nodiscard]] Index count_cells(const VtkFile& file, pugi::xml_node piece);

/// Decodes the cells of a Piece one by one. `work` may change them.
/// @throws Error unless the arrays agree with each other, and every index is in range.
void for_each_cell(const VtkFile& file, pugi::xml_node piece,
                   const std::function<void(VtuCell&)>& work);

}  // namespace divfree::documents
