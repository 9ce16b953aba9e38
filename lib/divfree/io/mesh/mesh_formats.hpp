#pragma once

// This internal header has one reader for each format, and the functions that they share. Their
// error messages do not name the file, since read_mesh_file adds that.

#include "divfree/io/mesh/mesh_builder.hpp"
#include "divfree/io/text.hpp"

namespace divfree {

void read_gmsh(const std::filesystem::path& path, MeshBuilder& builder);
void read_vtu(const std::filesystem::path& path, const std::string& tag_array,
              MeshBuilder& builder);
void read_vtkhdf(const std::filesystem::path& path, const std::string& tag_array,
                 MeshBuilder& builder);
void read_xdmf(const std::filesystem::path& path, const std::string& tag_array,
               MeshBuilder& builder);

/// Opens an HDF5 dataset, or at most its first `rows`, and tells the builder which files hold it.
[[nodiscard]] NumberStream open_mesh_dataset(const std::filesystem::path& file,
                                             const std::string& path, MeshBuilder& builder,
                                             std::optional<Index> rows = {});

}  // namespace divfree
