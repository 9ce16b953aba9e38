#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "divfree/io/documents/joined_rows.hpp"
#include "divfree/io/documents/vtu_piece.hpp"
#include "divfree/io/mesh/mesh_outline.hpp"

namespace divfree::documents {

/// The files that hold an unstructured grid at one time.
struct VtkStep {
  /// A .vtu or .pvtu file: the document itself, or one that a .pvd file lists.
  struct Part {
    std::filesystem::path file;
    /// The .vtu files that hold it.
    std::vector<std::filesystem::path> pieces;
    /// Its place among the DataSet elements of the .pvd file.
    std::size_t entry = 0;
  };

  std::filesystem::path document;
  std::optional<double> time;  ///< As a .pvd file gives it.
  std::vector<Part> parts;

  /// Runs `work`, and names a file in its refusals unless that is the document.
  void within(const std::filesystem::path& file, const std::function<void()>& work) const;

  /// Gets each Piece in turn, with its file and its number in the step.
  using PieceWork = std::function<void(const VtkFile&, pugi::xml_node, std::size_t)>;
  void for_each_piece(const PieceWork& work) const;
  [[nodiscard]] std::vector<VtuPiece> read_pieces() const;

  /// Returns an array on the joined mesh, or nothing if a piece lacks it. Where pieces disagree, a
  /// floating-point value is their mean.
  [[nodiscard]] std::optional<std::vector<double>> gather(const std::string& name, Centre centre,
                                                          const JoinedRows& rows) const;
};

/// Lists the steps of a .vtu, .pvtu or .pvd file in the order of time. There is at least one.
/// @throws Error if a file that it names is missing, or is one that it may not lead to.
[[nodiscard]] std::vector<VtkStep> list_steps(const std::filesystem::path& document);

[[nodiscard]] bool has_extension(const std::filesystem::path& file, std::string_view extension);

}  // namespace divfree::documents
