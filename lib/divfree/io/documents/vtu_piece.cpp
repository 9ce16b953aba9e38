#include "divfree/io/documents/vtu_piece.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "divfree/base/error.hpp"
#include "divfree/io/mesh/mesh_builder.hpp"
#include "divfree/io/mesh/vtk_cell_numbers.hpp"

namespace divfree::documents {
namespace {

[[noreturn]] void refuse_misfit(std::string_view array) {
  refuse("the array '{}' does not fit the other arrays of the cells. Copy or save the file again",
         array);
}

/// Reads the arrays in the element Cells.
struct CellArrays {
  const VtkFile& file;
  pugi::xml_node cells;

  [[nodiscard]] std::vector<Index> read(const std::string& name,
                                        std::optional<Index> count = {}) const {
    const pugi::xml_node array = find_array(cells, name);
    if (array.empty()) refuse("the cells lack the array '{}'. Copy or save the file again", name);
    return whole_numbers(file.values(array, count), fmt::format("the values of '{}'", name));
  }

  /// Reads numbers that refer to one of `items` things.
  [[nodiscard]] std::vector<Index> read_indices(const std::string& name, Index items) const {
    std::vector<Index> indices = read(name);
    if (!std::ranges::all_of(indices, [&](Index i) { return 0 <= i && i < items; }))
      refuse_misfit(name);
    return indices;
  }

  /// Reads where each of some lists ends among `total` entries, and puts the first start in front.
  [[nodiscard]] std::vector<Index> read_starts(const std::string& name, std::optional<Index> lists,
                                               Index total) const {
    std::vector<Index> starts = read(name, lists);
    starts.insert(starts.begin(), 0);
    if (!std::ranges::is_sorted(starts) || starts.back() != total) refuse_misfit(name);
    return starts;
  }
};

/// Up to VTK 9.3, each polyhedron is its number of faces, and then for each face its number of
/// nodes and the nodes.
void read_face_stream(const CellArrays& arrays, VtuPiece& piece) {
  const std::vector<Index> stream = arrays.read("faces");
  const std::vector<Index> ends = arrays.read("faceoffsets", piece.cell_count());
  Index at = 0;
  const auto take = [&](Index limit) {
    if (at == std::ssize(stream) || stream[at] < 0 || stream[at] >= limit) refuse_misfit("faces");
    return stream[at++];
  };
  for (auto& [cell, faces] : piece.faces) {
    for (Index left = take(std::ssize(stream)); left > 0; --left) {
      for (Index& node : faces.emplace_back(take(std::ssize(stream))))
        node = take(std::ssize(piece.points));
    }
    if (at != ends[cell]) refuse_misfit("faceoffsets");
  }
}

/// Later versions have a table of faces, and list those of each polyhedron.
void read_face_table(const CellArrays& arrays, VtuPiece& piece) {
  const std::vector<Index> nodes =
      arrays.read_indices("face_connectivity", std::ssize(piece.points));
  const std::vector<Index> starts = arrays.read_starts("face_offsets", {}, std::ssize(nodes));
  const std::vector<Index> listed =
      arrays.read_indices("polyhedron_to_faces", std::ssize(starts) - 1);
  const std::vector<Index> first =
      arrays.read_starts("polyhedron_offsets", piece.cell_count(), std::ssize(listed));
  for (auto& [cell, faces] : piece.faces) {
    for (Index k = first[cell]; k < first[cell + 1]; ++k)
      faces.emplace_back(nodes.begin() + starts[listed[k]], nodes.begin() + starts[listed[k] + 1]);
  }
}

void read_cells(const CellArrays& arrays, Index count, VtuPiece& piece) {
  for (const Index type : arrays.read("types", count)) {
    if (!std::in_range<unsigned char>(type)) refuse_misfit("types");
    if (type == VTK_POLYHEDRON) piece.faces[piece.cell_count()] = {};
    piece.types.push_back(static_cast<int>(type));
  }
  piece.nodes = arrays.read_indices("connectivity", std::ssize(piece.points));
  piece.starts = arrays.read_starts("offsets", count, std::ssize(piece.nodes));
  if (piece.faces.empty()) return;
  if (find_array(arrays.cells, "polyhedron_to_faces").empty()) {
    read_face_stream(arrays, piece);
  } else {
    read_face_table(arrays, piece);
  }
}

void read_points(const VtkFile& file, pugi::xml_node array, Index count, VtuPiece& piece) {
  if (array.empty()) refuse("a Piece has no Points. Copy or save the file again");
  const Index width = components_of(array) == 2 ? 2 : 3;
  const std::vector<double> values = file.values(array, width * count);
  if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); }))
    refuse("a point has a coordinate that is not finite. Save the mesh again");
  for (Index k = 0; k < width * count; k += width)
    piece.points.push_back({values[k], values[k + 1], width == 3 ? values[k + 2] : 0});
}

/// `bits` are those of vtkGhostType that count. Before that array, ghosts had a level above 0.
std::vector<bool> read_ghosts(const VtkFile& file, pugi::xml_node data, Index count, Index bits) {
  std::vector<bool> is_ghost(count);
  for (const pugi::xml_node array : data.children()) {
    const std::string_view name = array.attribute("Name").value();
    if (count == 0 || !is_ghost_array(name)) continue;
    const std::vector<Index> marks = whole_numbers(file.values(array, count), "the ghost marks");
    for (Index k = 0; k < count; ++k)
      is_ghost[k] = name == "vtkGhostType" ? (marks[k] & bits) != 0 : marks[k] > 0;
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
  const Index cells = count_in(piece, "NumberOfCells");
  if (points > 0) read_points(file, piece.child("Points").child("DataArray"), points, result);
  if (cells > 0) read_cells({file, piece.child("Cells")}, cells, result);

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
