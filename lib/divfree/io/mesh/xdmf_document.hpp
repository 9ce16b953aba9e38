#pragma once

// Internal: XDMF's references and data items.

#include <pugixml.hpp>

#include "divfree/io/mesh/mesh_builder.hpp"

namespace divfree {

/// A grid's child of that name, or the one that it includes or refers to. May be empty.
[[nodiscard]] pugi::xml_node xdmf_part(pugi::xml_node grid, const char* name);

/// An attribute in lower case. XDMF allows "Type" for TopologyType and its like.
[[nodiscard]] std::string xdmf_type(pugi::xml_node element, const char* attribute);

/// The numbers of a DataItem. Its HDF5 file is sought from the document, which is at `path`.
[[nodiscard]] std::vector<double> xdmf_values(pugi::xml_node item,
                                              const std::filesystem::path& path,
                                              MeshBuilder& builder);

}  // namespace divfree
