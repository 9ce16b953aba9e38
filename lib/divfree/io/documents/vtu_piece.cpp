#include "divfree/io/documents/vtu_piece.hpp"

#include <algorithm>
#include <cmath>

#include "divfree/base/error.hpp"
#include "divfree/io/documents/vtu_cells.hpp"

namespace divfree::documents {
namespace {

void read_points(const VtkFile& file, pugi::xml_node array, Index count, VtuPiece& piece) {
  if (array.empty()) refuse("a Piece has no Points. Copy or save the file again");
  const Index width = components_of(array) == 2 ? 2 : 3;
  const std::vector<double> values = file.values(array, width * count);
  if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); }))
    refuse("a point has a coordinate that is not finite. Save the mesh again");
  piece.points.reserve(count);
  for (Index k = 0; k < width * count; k += width)
    piece.points.push_back({values[k], values[k + 1], width == 3 ? values[k + 2] : 0});
}

/// `bits` are those of vtkGhostType that count. Before that array, ghosts had a level above 0.
std::vector<bool> read_ghosts(const VtkFile& file, pugi::xml_node data, Index count, Index bits) {
  std::vector<bool> is_ghost(count);
  for (const pugi::xml_node array : data.children()) {
    const std::string_view name = array.attribute("Name").value();
    if (count == 0 || !is_ghost_array(name)) continue;
    NumberStream marks = file.numbers(array, count);
    for (Index k = 0; k < count; ++k) {
      const Index mark = marks.next_whole("the ghost marks");
      is_ghost[k] = name == "vtkGhostType" ? (mark & bits) != 0 : mark > 0;
    }
  }
  return is_ghost;
}

}  // namespace

bool is_ghost_array(std::string_view name) {
  return name == "vtkGhostType" || name == "vtkGhostLevels";
}

VtuPiece read_piece(const VtkFile& file, pugi::xml_node piece) {
  VtuPiece result;
  const Index points = count_in(piece, "NumberOfPoints");
  if (points > 0) read_points(file, piece.child("Points").child("DataArray"), points, result);
  const Index cells = count_cells(file, piece);

  constexpr Index duplicate = 1;
  constexpr Index refined_cell = 8;
  constexpr Index hidden_cell = 32;
  const pugi::xml_node on_points = piece.child("PointData");
  result.is_ghost_point = read_ghosts(file, on_points, points, duplicate);
  result.is_ghost_cell =
      read_ghosts(file, piece.child("CellData"), cells, duplicate | refined_cell | hidden_cell);
  if (const std::string name = on_points.attribute("GlobalIds").value(); !name.empty()) {
    if (const pugi::xml_node ids = find_array(on_points, name); !ids.empty() && points > 0)
      result.global_ids = file.values(ids, points);
  }
  return result;
}

}  // namespace divfree::documents
