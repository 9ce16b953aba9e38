#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "divfree/base/portion.hpp"
#include "divfree/geometry/mesh.hpp"

namespace divfree {

struct MeshFile {
  /// The mesh has the file's cells of the highest dimension. Cells of the next lower dimension
  /// become its tags.
  Mesh mesh;
  /// Every file that was read.
  std::vector<std::filesystem::path> files;
  /// Whether the array asked for as `tag_array` was found and used.
  bool has_tag_array = false;
};

/// Reads Gmsh 2.2 or 4.1, VTU, VTKHDF or XDMF. Does not communicate.
/// `tag_array`, if the file has it, is a node or cell array whose whole numbers name the tags.
/// The mesh has all the points and tags, but only a portion of the cells. The portions follow each
/// other, are about even, and may be empty.
/// @throws Error if the file cannot be read or holds no mesh of supported cells. Damage to a cell
/// may be seen by only one of the portions.
[[nodiscard]] MeshFile read_mesh_file(const std::filesystem::path& path,
                                      const std::string& tag_array = {}, Portion cells = {});

/// The points of that mesh, without the memory that its cells would take.
[[nodiscard]] std::vector<Point> read_mesh_points(const std::filesystem::path& path);

}  // namespace divfree
