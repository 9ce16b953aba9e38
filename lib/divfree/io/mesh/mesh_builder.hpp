#pragma once

// Internal: from the cells of all dimensions that a file lists to a Mesh with tags.

#include <functional>
#include <map>
#include <optional>
#include <string_view>

#include "divfree/io/mesh/mesh_file.hpp"

namespace divfree {

enum class Centre { node, cell };
/// The values of a file's array of that name, if it has one.
using FindArray = std::function<std::optional<std::vector<double>>(Centre, const std::string&)>;

class MeshBuilder {
public:
  void add_file(const std::filesystem::path& file);
  /// Rows of `width` coordinates, 2 or 3.
  void add_points(std::span<const double> coordinates, Index width);
  /// The type's number and the order of the nodes are VTK's.
  /// @throws Error, naming the type, if it is not supported.
  void add_cell(int type, std::span<const Index> nodes);

  /// Counts only if the cell turns out to be a face. NaN is no tag.
  void tag_cell(Index cell, double number);
  /// One number for each cell from `first` on, out of the array `name`.
  void tag_cells(Index first, const std::string& name, const std::vector<double>& numbers);
  void name_tag(int dimension, Index number, const std::string& name);
  /// Takes tags from the array `tag_array`, or else from one that converters of meshes write.
  void tag_from_arrays(const std::string& tag_array, const FindArray& find);
  /// For a reader that found `tag_array` in a place of its own.
  void confirm_tag_array() { result_.has_tag_array = true; }

  /// Of all dimensions, so far.
  [[nodiscard]] Index cell_count() const { return std::ssize(cells_); }
  [[nodiscard]] int dimension() const { return dimension_; }

  [[nodiscard]] MeshFile finish() &&;

private:
  struct Cell {
    int dimension;
    CellType type;  ///< Below two dimensions, a number of VTK's that CellType does not name.
    Range nodes;
  };
  [[nodiscard]] std::span<const Index> nodes_of(const Cell& cell) const;
  [[nodiscard]] std::vector<MeshTag> make_tags() const;

  MeshFile result_;
  int dimension_ = 0;
  std::vector<Cell> cells_;
  std::vector<Index> nodes_;
  std::vector<std::pair<Index, double>> cell_tags_;
  std::vector<double> node_tags_;
  std::map<std::pair<int, Index>, std::string> names_;
};

/// @throws Error, naming `what`, if the value is not a whole number.
[[nodiscard]] Index whole_number(double value, std::string_view what);
[[nodiscard]] std::vector<Index> whole_numbers(std::span<const double> values,
                                               std::string_view what);
/// `kind` completes "there are cells of type".
[[noreturn]] void refuse_cells(std::string_view kind);

}  // namespace divfree
