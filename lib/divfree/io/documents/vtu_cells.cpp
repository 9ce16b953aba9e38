#include "divfree/io/documents/vtu_cells.hpp"

#include <utility>

#include "divfree/base/error.hpp"
#include "divfree/io/mesh/face_window.hpp"
#include "divfree/io/mesh/vtk_cell_numbers.hpp"

namespace divfree::documents {
namespace {

NumberStream open_array(const VtkFile& file, pugi::xml_node piece, const std::string& name,
                        std::optional<Index> count) {
  const pugi::xml_node array = find_array(piece.child("Cells"), name);
  if (array.empty()) refuse("the cells lack the array '{}'. Copy or save the file again", name);
  return file.numbers(array, count);
}

/// An array in the element Cells.
class CellArray {
public:
  CellArray(const VtkFile& file, pugi::xml_node piece, const std::string& name,
            std::optional<Index> count = {})
      : numbers_(open_array(file, piece, name, count)),
        name_(name),
        what_(fmt::format("the values of '{}'", name)) {}

  [[nodiscard]] const NumberStream& numbers() const { return numbers_; }
  [[nodiscard]] Index left() const { return numbers_.left(); }
  Index next() { return numbers_.next_whole(what_); }
  /// Reads a number that refers to one of `limit` things.
  Index next_below(Index limit) {
    const Index index = left() > 0 ? next() : -1;
    if (index < 0 || index >= limit) refuse_misfit();
    return index;
  }
  [[noreturn]] void refuse_misfit() const {
    refuse("the array '{}' does not fit the other arrays of the cells. Copy or save the file again",
           name_);
  }

private:
  NumberStream numbers_;
  std::string name_, what_;
};

/// Lists of numbers below a limit: all their items in one array, and in another where each ends.
class IndexLists {
public:
  IndexLists(CellArray items, CellArray ends, Index limit)
      : items_(std::move(items)), ends_(std::move(ends)), total_(items_.left()), limit_(limit) {
    if (left() == 0 && total_ > 0) ends_.refuse_misfit();
  }

  [[nodiscard]] Index left() const { return ends_.left(); }
  [[nodiscard]] Index longest_step_back() const {
    NumberStream ahead = items_.numbers();
    return divfree::longest_step_back(ahead, ahead.left());
  }

  const std::vector<Index>& next() {
    const Index start = total_ - items_.left();
    const Index end = ends_.next_below(total_ + 1);
    if (end < start || (left() == 0 && end != total_)) ends_.refuse_misfit();
    list_.resize(end - start);
    for (Index& item : list_) item = items_.next_below(limit_);
    return list_;
  }

  /// Checks the remaining lists.
  void finish() {
    while (left() > 0) next();
  }

private:
  CellArray items_, ends_;
  Index total_, limit_;
  std::vector<Index> list_;
};

/// Is called for each cell in turn, and fills in the faces of a polyhedron.
using ReadFaces = std::function<void(VtuCell&)>;

/// Up to VTK 9.3, each polyhedron is its number of faces, and then for each face its number of
/// nodes and the nodes.
ReadFaces face_stream(const VtkFile& file, pugi::xml_node piece, Index points, Index cells) {
  CellArray stream(file, piece, "faces");
  CellArray ends(file, piece, "faceoffsets", cells);
  return [=, size = stream.left()](VtuCell& cell) mutable {
    const Index end = ends.next();
    if (cell.type != VTK_POLYHEDRON) return;
    for (Index left = stream.next_below(size); left > 0; --left) {
      for (Index& node : cell.faces.emplace_back(stream.next_below(size)))
        node = stream.next_below(points);
    }
    if (end != size - stream.left()) ends.refuse_misfit();
  };
}

/// Later versions have a table of faces, and list those of each polyhedron.
ReadFaces face_table(const VtkFile& file, pugi::xml_node piece, Index points, Index cells) {
  IndexLists table{{file, piece, "face_connectivity"}, {file, piece, "face_offsets"}, points};
  IndexLists uses{{file, piece, "polyhedron_to_faces"},
                  {file, piece, "polyhedron_offsets", cells},
                  table.left()};
  return [=, window = FaceWindow(uses.longest_step_back())](VtuCell& cell) mutable {
    for (const Index face : uses.next()) {
      if (cell.type == VTK_POLYHEDRON) cell.faces.push_back(window.face(face, table));
    }
    if (uses.left() == 0) table.finish();
  };
}

bool has_polyhedra(CellArray types) {
  bool is_found = false;
  while (types.left() > 0) is_found = types.next_below(256) == VTK_POLYHEDRON || is_found;
  return is_found;
}

}  // namespace

Index count_cells(const VtkFile& file, pugi::xml_node piece) {
  const Index cells = count_in(piece, "NumberOfCells");
  return cells == 0 ? 0 : CellArray(file, piece, "types", cells).left();
}

void for_each_cell(const VtkFile& file, pugi::xml_node piece,
                   const std::function<void(VtuCell&)>& work) {
  const Index points = count_in(piece, "NumberOfPoints");
  const Index cells = count_in(piece, "NumberOfCells");
  if (cells == 0) return;
  CellArray types(file, piece, "types", cells);
  const bool has_faces = has_polyhedra(types);
  IndexLists nodes{{file, piece, "connectivity"}, {file, piece, "offsets", cells}, points};
  const bool has_table = !find_array(piece.child("Cells"), "polyhedron_to_faces").empty();
  const ReadFaces read_faces =
      has_faces ? (has_table ? face_table : face_stream)(file, piece, points, cells) : nullptr;
  for (VtuCell cell; cell.row < cells; ++cell.row) {
    cell.type = static_cast<int>(types.next());
    cell.nodes = nodes.next();
    cell.faces.clear();
    if (has_faces) read_faces(cell);
    try {
      work(cell);
    } catch (const Error&) {
      nodes.finish();  // Wrong offsets would be the deeper cause.
      throw;
    }
  }
}

}  // namespace divfree::documents
