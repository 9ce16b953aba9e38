#pragma once

// This internal class turns the cells of all dimensions that a file lists into a Mesh with tags.
// The mesh's own cells are those of the highest dimension, and its faces those of the next lower.
// The builder keeps all the faces, but only a portion of the cells, and one byte for each other.

#include <array>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string_view>

#include "divfree/io/mesh/mesh_file.hpp"
#include "divfree/io/mesh/mesh_outline.hpp"
#include "divfree/io/mesh/named_sides.hpp"
#include "divfree/io/mesh/number_stream.hpp"

namespace divfree {

/// Returns the values of a file's node or cell array of that name, if there is one. Of a cell
/// array, it returns only those on the faces.
using FindArray = std::function<std::optional<std::vector<double>>(Centre, const std::string&)>;

/// A cell's dimension, and its number among the cells of that dimension.
struct CellPlace {
  int dimension = 0;
  Index number = 0;
};

class MeshBuilder {
public:
  /// Without a portion it keeps no cells or faces, and gives only the points and the outline.
  explicit MeshBuilder(std::optional<Portion> portion = {}) : portion_(portion) {}
  [[nodiscard]] const std::optional<Portion>& portion() const { return portion_; }

  void add_file(const std::filesystem::path& file);
  /// Adds points, each given by `width` consecutive coordinates. The width is 2 or 3.
  void add_points(std::span<const double> coordinates, Index width);

  /// Keeps the portion of the cells that `add_all` adds. That may be called twice, first to count
  /// them, and must add the same each time.
  void select_cells(const std::function<void()>& add_all);
  /// A reader that picks the portion itself states the mesh's dimension instead.
  void set_dimension(int dimension) { dimension_ = dimension; }
  /// Adds a cell other than a polyhedron. The number of its type and the order of its nodes are
  /// VTK's.
  /// @throws Error, naming the type, if it is not supported.
  CellPlace add_cell(int type, std::span<const Index> nodes);
  /// Adds a polyhedron, whose faces may each run either way round.
  /// @throws Error if there are too few faces, or too few nodes on one.
  CellPlace add_polyhedron(const CellFaces& faces);

  /// Gives a face a tag. NaN means no tag.
  void tag_face(Index face, double number);
  /// Gives a tag to each of the faces that were added last.
  void tag_last_faces(const std::vector<double>& numbers);
  /// Returns the values on faces of the array `name`, which has one for each cell from `first` on.
  [[nodiscard]] std::vector<double> on_faces(const std::string& name, NumberStream values,
                                             Index first = 0) const;
  void name_tag(int dimension, Index number, const std::string& name);
  /// Takes tags from the array `tag_array`, or else from the arrays that Gmsh and meshio write for
  /// physical groups.
  void tag_from_arrays(const std::string& tag_array, const FindArray& find);
  /// Records that the reader has found and used `tag_array` itself.
  void confirm_tag_array() { result_.has_tag_array = true; }
  /// The sides that the file names in arrays of their own.
  NamedSides& named_sides() { return named_sides_; }

  /// Returns the number of cells added so far, of any dimension.
  [[nodiscard]] Index cell_count() const { return std::ssize(dimensions_); }
  [[nodiscard]] int dimension() const { return dimension_; }
  /// For each cell that `select_cells` was given, whether it is one of the mesh's own.
  [[nodiscard]] std::vector<bool> are_highest() const;

  /// These throw an Error if there are no 2-D or 3-D cells. Only a builder without a portion has an
  /// outline.
  [[nodiscard]] MeshOutline outline() const;
  [[nodiscard]] MeshFile finish() &&;

private:
  /// The cells of one dimension.
  struct Cells {
    Index count = 0;
    std::uint64_t hash = 0;
    Mesh kept;  ///< Points and lines have VTK types that CellType has no name for.
  };
  CellPlace count_cell(int dimension);
  [[nodiscard]] bool keeps(CellPlace place) const;
  void hash_cell(int dimension, std::span<const Index> nodes);
  [[nodiscard]] Index face_count() const;
  void require_cells() const;
  [[nodiscard]] std::vector<MeshTag> make_tags() const;

  std::optional<Portion> portion_;
  /// The numbers of the mesh's own cells that are kept.
  Range selected_{0, std::numeric_limits<Index>::max()};
  bool is_counting_ = false;

  MeshFile result_;
  std::vector<Point> points_;
  int dimension_ = 0;
  std::array<Cells, 4> by_dimension_;
  std::vector<std::uint8_t> dimensions_;  ///< That of each cell, in the order of the file.
  Index selectable_cells_ = 0;
  std::vector<std::pair<Index, double>> face_tags_;
  std::vector<double> node_tags_;
  std::map<std::pair<int, Index>, std::string> names_;
  NamedSides named_sides_;
};

/// @throws Error, naming `what`, if a value is not a whole number.
[[nodiscard]] std::vector<Index> whole_numbers(std::span<const double> values,
                                               std::string_view what);
/// @throws Error unless an array of tags has a value for each of `count` nodes or cells.
void require_tag_count(const std::string& name, Index values, Index count, Centre centre);

}  // namespace divfree
