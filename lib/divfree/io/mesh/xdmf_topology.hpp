#pragma once

// These internal functions translate XDMF's types of cell.

#include <pugixml.hpp>

#include "divfree/io/mesh/mesh_builder.hpp"

namespace divfree {

/// Returns the dimension of a Topology's cells, if they are all of one supported type.
[[nodiscard]] std::optional<int> xdmf_dimension(pugi::xml_node topology);

void add_xdmf_cells(pugi::xml_node topology, const std::filesystem::path& path,
                    MeshBuilder& builder);

}  // namespace divfree
