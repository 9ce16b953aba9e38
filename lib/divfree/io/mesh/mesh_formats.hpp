#pragma once

// Internal: one reader for each format, and what they share. Their refusals leave it to
// read_mesh_file to name the file.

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

/// An HDF5 dataset, or at most its first `rows`. Tells the builder which files hold it.
[[nodiscard]] std::vector<double> read_mesh_dataset(const std::filesystem::path& file,
                                                    const std::string& path, MeshBuilder& builder,
                                                    std::optional<Index> rows = {});

/// Cells in VTK's three arrays, whose nodes count from `first_point`. There is an offset for the
/// start of each cell, and one for the end of the last.
void add_vtk_cells(std::span<const double> types, std::span<const double> offsets,
                   std::span<const double> connectivity, Index first_point, MeshBuilder& builder);

}  // namespace divfree
