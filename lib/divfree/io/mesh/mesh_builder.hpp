#pragma once

// This internal class turns the cells of all dimensions that a file lists into a Mesh with tags.

#include <functional>
#include <map>
#include <optional>
#include <string_view>

#include "divfree/io/mesh/mesh_file.hpp"
#include "divfree/io/mesh/named_sides.hpp"

namespace divfree {

enum class Centre { node, cell };
/// Returns the values of a file's node or cell array of that name, if there is one.
using FindArray = std::function<std::optional<std::vector<double>>(Centre, const std::string&)>;

class MeshBuilder {
public:
  void add_file(const std::filesystem::path& file);
  /// Adds points, each given by `width` consecutive coordinates. The width is 2 or 3.
  void add_points(std::span<const double> coordinates, Index width);
  /// Adds a cell other than a polyhedron. The number of its type and the order of its nodes are
  /// VTK's.
  /// @throws Error, naming the type, if it is not supported.
  void add_cell(int type, std::span<const Index> nodes);
  /// Adds a polyhedron, whose faces may each run either way round.
  /// @throws Error if there are too few faces, or too few nodes on one.
  void add_polyhedron(CellFaces faces);

  /// Gives a cell a tag, which is used only if the cell has one dimension fewer than the mesh. NaN
  /// means no tag.
  void tag_cell(Index cell, double number);
  /// Tags each cell from `first` on with one of `numbers`, which come from the array `name`.
  void tag_cells(Index first, const std::string& name, const std::vector<double>& numbers);
  void name_tag(int dimension, Index number, const std::string& name);
  /// Takes tags from the array `tag_array`, or else from the arrays that Gmsh and meshio write for
  /// physical groups.
  void tag_from_arrays(const std::string& tag_array, const FindArray& find);
  /// Records that the reader has found and used `tag_array` itself.
  void confirm_tag_array() { result_.has_tag_array = true; }
  /// The sides that the file names in arrays of their own.
  NamedSides& named_sides() { return named_sides_; }

  /// Returns the number of cells added so far, of any dimension.
  [[nodiscard]] Index cell_count() const { return std::ssize(cells_); }
  [[nodiscard]] int dimension() const { return dimension_; }
  /// Returns the numbers of the cells of that dimension, which are those of the finished mesh.
  [[nodiscard]] std::vector<Index> highest_cells() const;

  [[nodiscard]] MeshFile finish(Portion portion = {}) &&;

private:
  struct Cell {
    int dimension;
    CellType type;  ///< For points and lines, this is a VTK type that CellType has no name for.
    Range nodes;
  };
  [[nodiscard]] std::span<const Index> nodes_of(const Cell& cell) const;
  [[nodiscard]] std::vector<MeshTag> make_tags() const;

  MeshFile result_;
  int dimension_ = 0;
  std::vector<Cell> cells_;
  std::vector<Index> nodes_;
  std::vector<CellFaces> polyhedra_;  ///< In the order of `cells_`.
  std::vector<std::pair<Index, double>> cell_tags_;
  std::vector<double> node_tags_;
  std::map<std::pair<int, Index>, std::string> names_;
  NamedSides named_sides_;
};

/// @throws Error, naming `what`, if the value is not a whole number.
[[nodiscard]] Index whole_number(double value, std::string_view what);
[[nodiscard]] std::vector<Index> whole_numbers(std::span<const double> values,
                                               std::string_view what);
/// Throws the Error for unsupported cells. `kind` completes the words "there are cells of type".
[[noreturn]] void refuse_cells(std::string_view kind);

}  // namespace divfree
